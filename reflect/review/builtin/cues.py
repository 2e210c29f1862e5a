"""Families of phrases, in several languages. None decides alone: the classifier weighs them."""

import re

# Each is a list of alternatives, matched as whole words in lower case, with apostrophes removed.
_FAMILIES = {
    "always": """always|alway|allways|alwasy|every time|everytime|each time|whenever|any ?time
        |without exception|no exceptions|at all times|invariably|immer|stets|jedes mal|grundsätzlich
        |siempre|cada vez|toujours|systématiquement|chaque fois|sempre|toda vez|ogni volta|altijd|alltid
        |altid|zawsze|vždy|всегда|завжди|her zaman|selalu|luôn|hamesha""",
    "never": """never|nver|nevr|ever|under no circumstances|off.limits|forbidden|banned|not allowed|hands off
        |nie|niemals|nunca|jamás|jamais|mai|nooit|aldrig|aldri|nigdy|nikdy|никогда|ніколи|нельзя|asla
        |kabhi""",
    "henceforth": """from now on|from here on|going forward|moving forward|in (?:the )?future|next time
        |for future|henceforth|from today|any ?more|for good|permanently|ab jetzt|ab sofort|künftig|in zukunft
        |de ahora en adelante|a partir de (?:ahora|agora|hoy|maintenant)|désormais|dorénavant|à lavenir
        |daqui pra frente|de agora em diante|dora in poi|voortaan|od teraz|впредь|в дальнейшем
        |bundan sonra""",
    "norm": """rules?|conventions?|policy|house style|style guide|standard|standing|by default|in general
        |generally|habit|principle|guidelines?|how we|the way we|regel|konvention|regla|norma|convención
        |règle|regra|padrão|regola|afspraak|zasada|правило|por defecto|par défaut""",
    "creed": """(?:overriding|guiding|prime|core|golden|cardinal) (?:principle|directive|rule|concern|idea
        |tenet|value|goal)s?|philosophy|mantra|north star|ethos""",
    "ours": """(?:use|using|stick to|follow|go through) (?:our|the existing|the projects)""",
    "remember": """remember|keep in mind|bear in mind|for the record|fyi|heads up|note that|make a note
        |just so you know|so you know|for reference|(?:for|as|some) (?:context|background)|you should know
        |good to know|dont forget|merk dir|recuerda|retiens|lembra|ricorda|onthoud|pamiętaj|запомни""",
    "here": """(?:in|on|for|across) (?:this|our|these) (?:repo|repos|repository|project|codebase|code base
        |team|shop|house|lab|office|company|monorepo|org|book|course|firm|services?|app)|around here
        |round here|bei uns|in diesem (?:projekt|repo)|en este (?:proyecto|repo)|dans ce (?:projet|dépôt
        |repo)|chez nous|nes[ts]e (?:projeto|repo)|in questo (?:progetto|repo)|bij ons|u nas|у нас
        |в этом проекте""",
    "all": """all|every|any|anything|everything|everywhere|anywhere|each|nothing|nobody|alle[nms]?|jede[nmrs]?
        |überall|tod[oa]s|cada|tous|toutes|chaque|partout|tutt[ie]|ogni|wszystkie|все|везде""",
    "only": """only|exclusively|solely|nur|solo|sólo|uniquement|seulement|só|apenas|alleen|tylko|только""",
    "we": """we|our|ours|us|weve|wir|unsere?[nmr]?|nosotros|nuestr[oa]s?|usamos|nous|notre|nos|noss[oa]s?
        |a gente|nostr[oaie]|usiamo|wij|onze|мы|наши?""",
    "we_do": """we (?:(?:dont|do not)(?! (?:need|have|know|see|seem))|never|always|only|use|keep|write|call
        |say|run|put|prefer|name|ship|store|follow|avoid|support|deploy|treat|spell)""",
    "taste": """id prefer|i (?:\\w+ )?(?:prefer|like|hate|dislike|love|cant stand|dont like|dont want|expect)
        |we (?:dont want|do not want|prefer|like)|id rather|i would rather|my preference|pet peeve
        |drives me|annoys me|not a fan|lieber|ich mag|prefiero|préfère|prefiro|preferisco|liever|wolę
        |предпочитаю""",
    "rebuke": """(?:i|ive|we) (?:already |just |have )?(?:told|said|asked)|i (?:didnt|did not|never) (?:say
        |ask|tell)|you keep|how many times|(?:second|third|fourth|\\d(?:nd|rd|th)) time|over and over
        |keeps? happening|who (?:told|said|asked)|why (?:did|do|are|would) (?:you|u)|(?:stop|quit) \\w+ing
        |schon wieder|otra vez|te dije|encore une fois|de novo|опять""",
    "orders": """^(?:(?:no|ok|and|but|also|please|pls|wait),? )*(?:dont|do not|stop|quit|avoid|no more)
        |you (?:should|must|cant)""",
    "decrees": """(?:^|(?<=, ))(?:(?:no|ok|oh|and|but|also|btw|please|pls|just),? )*(?:always|never|dont ever)
        (?! (?:mind|seen|heard|had|been|thought|\\w+ed|\\w+ing)\\b) \\w+""",
    "objects": """^(?:no+|nope|nah|wrong|stop|wait|ugh|thats (?:wrong|not \\w+))(?=[,.!:]|$)""",
    "swaps": """(?:^|(?<=, ))(?:(?:no|please|pls|just|we|you should) )*(?:use|run|call)
        (?: .{1,60})(?: instead of| rather than|, not|, never)""",
    "generic": """^(?!(?:the|this|these|those|that|its|my|your|his|both|some|two|what|why|how) )
        (?:\\w+ )?\\w+[^su\\W]s (?:(?:should|shouldnt|must|are|go|get|need|belong|live|come|use|start))""",
    "bans": """^(?:(?:ok|and|also|please|pls),? )*no (?:\\w+ ){1,2}(?:in|outside|inside|anywhere)""",
    "consult": """(?:ask|check with|confirm with|tell|consult|warn) me (?:first|before|instead|rather)
        |ask (?:first|before|instead)|without (?:asking|telling|checking)|(?:past|by) me first
        |my (?:ok|approval|permission|go.ahead)|before (?:you|any|anything)""",
    "again": "again|still|keeps?",
    "forbid": """dont|do not|no|not|stop|avoid|quit|without|keine?n?|nicht|pas|não|non|niet|geen|не|inte""",
    "contrast": """instead|rather than|, not|, never|and not|statt|sondern|en vez de|en lugar de|au lieu de
        |em vez de|invece|zamiast|вместо|а не""",
    "must": """must|mustnt|ha(?:ve|s) to|needs? to|required?|requires|supposed to|muss|müssen|deben?
        |tienen? que|hay que|doit|doivent|il faut|deve|devem|moet|moeten|musi|должны?|надо""",
    "should": "should|shouldnt|ought|sollte|debería|devrait",
    "belongs": """go(?:es)? (?:in|into|through|under|via|to|on)|lives? (?:in|under|on|at)|belongs?|stays?
        |comes? from|(?:is|are) (?:generated|stored|kept|owned|managed|called|written|named)|means
        |source of truth|gets? \\w+(?:ed|en)""",
    "reason": """because|cause|cuz|bc|since|otherwise|so that|or else|thats why|weil|sonst|porque|si no|ya que
        |parce que|sinon|car|senão|perché|altrimenti|omdat|anders|bo|потому что|иначе""",
    "decided": """decided|decision|settled|agreed|go(?:ing)? with|stick(?:ing)? (?:with|to)
        |stay(?:ing)? (?:on|with)|chose|picked|standardi[sz]\\w+|ruled out|final|verdict|it is$|entschieden
        |bleiben bei|decidi\\w+|nos quedamos|décidé|on part sur|on reste|deciso|besloten|решили""",
    "once": """for now|this time|this once|just once|today|tonight|right now|at the moment|atm|temporar\\w+
        |for this (?:one|pr|commit|run|task|demo|test|draft|email|session|call)|this one|one.off
        |just (?:for|this|here)|this (?:week|morning|afternoon)|tomorrows?|for the demo|yet|later|throwaway
        |for a sec|for the moment|heute|diesmal|erstmal|vorerst|por ahora|esta vez|hoy|pour linstant
        |cette fois|aujourdhui|por enquanto|hoje|dessa vez|per ora|stavolta|oggi|vandaag|dzisiaj|сегодня
        |пока""",
    "unsure": """maybe|perhaps|might|not sure|i wonder|wondering|i guess|probably|dunno|idk|no idea
        |thinking about|what if|could be|undecided|havent decided|someday|seems|vielleicht|quizás?
        |peut.être|talvez|forse|может""",
    "request": """can (?:you|u|we)|could (?:you|u|we)|would you|lets|let me|go ahead|help me|show me|tell me
        |kannst du|puedes|peux.tu|tu peux|pode|puoi""",
    "gripe": """broken|useless|garbage|trash|sucks|junk|crap|buggy|terrible|awful|unusable|flaky|worst|a joke
        |(?:doesnt|dont|never|not) work(?:s|ing)?|kaputt|basura|nul|lixo""",
    "trouble": """fail(?:s|ed|ing)?|crash\\w*|hangs?|slow|stuck|wrong|missing|bug|leaks?|broke|keeps? getting
        |locally|started|stopped|dropped|went""",
    "setting": """my (?:\\w+ )?(?:laptop|machine|mac|macbook|wifi|vpn|box|pc|computer|disk|connection
        |internet|end)|this (?:machine|laptop|box|computer)|(?:is|was|are|went) down|outage|offline
        |timed out|timing out|rate.limit\\w*|not installed|expired|hotel|train""",
    "secret": """redacted\\w*|password|passwd|my (?:\\w+ )?(?:token|key|address|phone|number|birthday|login
        |iban|ssn)""",
    "hearsay": """says|said|claims|according to|apparently|told me|wrote|i read|i heard""",
    "idiom": """never ?mind|nvm|as always|never (?:seen|heard|used|knew|thought|tried|been|got|had|noticed)
        |(?:i|dont|cant) (?:always|never|can never) (?:forget|remember|mix|get|know)|(?:cant|dont|you
        |i) remember|remind me|no worries|no problem|no rush|dont worry|dont know|dont care""",
    "asking": """^(?:(?:ok|so|and|but|also|hm+),? )*(?:why|how|what|whats|where|which|is|are|does|did|do we
        |will|would|should)""",
    "case": """^(?:(?:ok|so|and|but|also),? )*(?:if|when|while|for the)|in th(?:at|is) case|there|currently
        |now""",
    "renamed": """renamed|no longer|these days|(?:old|new|legacy) name|outdated|(?:is|its|be
        |called) \\S+ now|moved to""",
    "retracts": """(?:scratch|scrap|strike|forget|ignore|disregard|drop|never ?mind) (?:that(?=[,.!:]|$
        | rule)|what i|my (?:earlier|last|previous)|the (?:earlier|previous|old rule|\\w+ (?:rule|thing)))
        |second thoughts?|changed? (?:of|my|our) (?:mind|plan|heart)s?|take (?:that|it) back|i was wrong
        |(?:had|got) (?:it|that) (?:wrong|backwards)|i know i said|i said .{1,60} earlier|after all|overruled
        |revers(?:e|ing) (?:that|my)|no longer applies|(?:go|going|switch) back to \\w+ (?:everywhere|for)
        |vergiss|doch (?:lieber|nicht)|olvida|mejor no|oublie|esquece|забудь""",
    "reconsiders": """actually|instead|any ?more|turns out|new rule|correction|earlier|wait|hm+,? no
        |on reflection|having (?:seen|tried)|i hate (?:that|it)|i give in|slept on it|make (?:it|that)
        |(?:talked|spoke|checked) (?:to|with)|ach nein|doch|en realidad|en fait|na verdade""",
    "adds": "also|too|as well|another|auch|también|aussi|também",
    "dated": """(?:on|by|for|until|this|next|last) (?:mon|tues|wednes|thurs|fri|satur|sun)day|yesterdays?
        |last night|(?:to(?:day|night|morrow))s|next week|for (?:these|those)|deadline""",
    "deictic": "this|that|these|those|it|them",
}
# Scripts that put no spaces between words.
_UNSPACED = {
    "always": "必ず|常に|いつも|毎回|总是|一律|每次|始终|统一|항상|반드시",
    "never": "絶対に|禁止|永远不|绝不|절대",
    "henceforth": "今後|これから|次から|以后|今后|从现在|앞으로",
    "norm": "ルール|規約|方針|规范|约定|规定|규칙",
    "here": "このプロジェクト|このリポジトリ|うちでは|这个项目|本项目|这个仓库|프로젝트에서",
    "all": "すべて|全て|所有|모든",
    "we": "我们|우리",
    "forbid": "ないで|不要|别|不能|마세요|하지 마",
    "must": "必须",
    "reason": "ので|因为|否则|不然|때문",
    "decided": "決め|决定|결정",
    "once": "今回|今日|とりあえず|这次|今天|暂时|이번|오늘",
}


def unwrapped(pattern: str) -> str:
    """A pattern that was written over several lines."""
    return re.sub(r"\n *", "", pattern)


def _pattern(name: str) -> re.Pattern[str]:
    words = unwrapped(_FAMILIES[name])
    unspaced = f"|{_UNSPACED[name]}" if name in _UNSPACED else ""
    return re.compile(rf"(?:(?<!\w)|(?=,))(?:{words})(?!\w){unspaced}")


_PATTERNS = {name: _pattern(name) for name in _FAMILIES}


def plain(text: str) -> str:
    """Lower case without apostrophes, so that "Don't" and "dont" are one word."""
    return text.lower().replace("'", "").replace("’", "")


def cues_in(text: str) -> frozenset[str]:
    lowered = plain(text)
    return frozenset(name for name, pattern in _PATTERNS.items() if pattern.search(lowered))
