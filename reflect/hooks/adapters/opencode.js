// Written by `reflect hooks install opencode`, and removed by `reflect hooks uninstall opencode`.
// It passes OpenCode's events to reflect's hook. `server` is for OpenCode 1, and `setup` for OpenCode 2.
import { execFile } from "node:child_process";

const COMMAND = "@COMMAND@";
const TOOLS = "@TOOLS@";

// The hook's reply. Whatever goes wrong gives an empty one, so that no call is ever denied by a fault.
function ask(event) {
  return new Promise((resolve) => {
    const hook = execFile("/bin/sh", ["-c", COMMAND], { timeout: 10000 }, (_, printed) => {
      try {
        const reply = JSON.parse(printed);
        resolve({ ...reply, ...reply.hookSpecificOutput });
      } catch {
        resolve({});
      }
    });
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify(event));
  }).catch(() => ({}));
}

// What both versions share. `parentOf` finds a subagent's session, and `tell` shows the person a message.
function connect(cwd, parentOf, tell) {
  const parents = new Map();
  const briefings = new Map();
  const reminders = new Map();
  const sentBack = new Set();

  function parent(session) {
    if (!parents.has(session)) parents.set(session, parentOf(session).catch(() => undefined));
    return parents.get(session);
  }

  async function send(name, session, fields) {
    const root = await parent(session);
    const who = root ? { session_id: root, agent_id: session } : { session_id: session };
    return ask({ hook_event_name: name, cwd, ...who, ...fields });
  }

  async function start(session, source) {
    const reply = await send((await parent(session)) ? "SubagentStart" : "SessionStart", session, { source });
    if (reply.systemMessage) tell(reply.systemMessage);
    return reply.additionalContext;
  }

  function briefing(session) {
    if (!briefings.has(session)) briefings.set(session, start(session, "startup"));
    return briefings.get(session);
  }

  return {
    briefing,
    compacted(session) {
      briefings.set(session, start(session, "compact"));
    },
    async notesFor(session, prompt) {
      await briefing(session);
      return (await send("UserPromptSubmit", session, { prompt })).additionalContext;
    },
    async beforeCall(session, call, tool_name, tool_input) {
      if (!TOOLS.includes(tool_name)) return;
      const reply = await send("PreToolUse", session, { tool_name, tool_input });
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason);
      if (reply.additionalContext) reminders.set(call, reply.additionalContext);
    },
    reminderFor(call) {
      const reminder = reminders.get(call);
      reminders.delete(call);
      return reminder;
    },
    async reasonToGoOn(session) {
      if (await parent(session)) return;
      const { reason } = await send("Stop", session, { stop_hook_active: sentBack.delete(session) });
      if (reason) sentBack.add(session);
      return reason;
    },
  };
}

async function server({ client, directory }) {
  const parentOf = async (id) => (await client.session.get({ path: { id } })).data.parentID;
  const tell = (message) => client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {});
  const reflect = connect(directory, parentOf, tell);
  const working = new Map(); // the agent and model of each turn that has not failed or been interrupted

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const briefing = sessionID && (await reflect.briefing(sessionID));
      // Some servers refuse a second system message.
      if (briefing) system.push([system.pop(), briefing].filter(Boolean).join("\n\n"));
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      working.set(sessionID, { agent: message.agent, model: message.model });
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const text = typed.length && (await reflect.notesFor(sessionID, typed.map((part) => part.text).join("\n")));
      if (!text) return;
      parts.push({ id: `${parts.at(-1).id}r`, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
    "tool.execute.before": ({ sessionID, callID, tool }, { args }) => reflect.beforeCall(sessionID, callID, tool, args),
    "tool.execute.after": async ({ callID }, result) => {
      const reminder = reflect.reminderFor(callID);
      if (reminder) result.output += `\n\n${reminder}`;
    },
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID;
      if (type === "session.compacted") reflect.compacted(id);
      if (type === "session.error") working.delete(id);
      if (type !== "session.idle" || !working.has(id)) return;
      const turn = working.get(id);
      working.delete(id);
      const text = await reflect.reasonToGoOn(id);
      if (!text) return;
      const body = { ...turn, parts: [{ type: "text", text, synthetic: true }] };
      await client.session.promptAsync({ path: { id }, body }).catch(() => {});
    },
  };
}

async function setup({ location, session, tool }) {
  if (!session?.hook) return; // OpenCode 1 calls this too
  const parentOf = async (sessionID) => (await session.get({ sessionID })).parentID;
  const reflect = connect(location.directory, parentOf, () => {});
  const add = (sessionID, text, resume) => text && session.synthetic({ sessionID, text, resume }).catch(() => {});

  await session.hook("context", async ({ sessionID, system }) => {
    const text = await reflect.briefing(sessionID);
    if (text) system.push({ type: "text", text });
  });
  await session.hook("compaction", ({ sessionID }) => reflect.compacted(sessionID));
  await session.hook("prompt", async ({ sessionID, prompt }) => {
    await add(sessionID, await reflect.notesFor(sessionID, prompt.text), false);
  });
  await session.hook("experimental.idle", async ({ sessionID }) => {
    await add(sessionID, await reflect.reasonToGoOn(sessionID), true);
  });
  await tool.hook("execute.before", (call) => reflect.beforeCall(call.sessionID, call.id, call.tool, call.input));
  await tool.hook("execute.after", async (call) => {
    await add(call.sessionID, reflect.reminderFor(call.id), false);
  });
}

export default { id: "reflect", server, setup };
