"""What goes. Every secret here is put together at run time."""

import random
import string

import pytest

from reflect.redact import redact, secrets_in

ALPHANUMERIC = string.ascii_letters + string.digits
WEAK = "hunter" + "2x"


def chars(count, alphabet=ALPHANUMERIC):
    return "".join(random.Random(count).choices(alphabet, k=count))


HEX = chars(32, "0123456789abcdef")
TOKENS = {
    "github": "ghp_" + chars(36),
    "github, fine-grained": "github_pat_" + chars(22) + "_" + chars(59),
    "gitlab": "glpat-" + chars(20),
    "aws id": "AKIA" + chars(16, string.ascii_uppercase + "234567"),
    "aws secret": chars(13) + "/" + chars(9) + "+" + chars(16),
    "anthropic": "sk-ant-" + "api03-" + chars(93) + "AA",
    "openai": "sk-" + "proj-" + chars(40) + "_" + chars(30),
    "hexadecimal tail": "sk-" + HEX,
    "stripe": "sk_" + "live_" + chars(24),
    "slack": "xox" + "b-1234567890-" + chars(24),
    "google": "AIza" + chars(35),
    "hugging face": "hf_" + chars(34, string.ascii_letters),
    "jwt": f"eyJ{chars(33)}.eyJ{chars(60)}.{chars(43)}",
    "telegram": "123456789:AA" + chars(33),
    "random": chars(20),
    "random, lower case": chars(28, string.ascii_lowercase + string.digits),
    "generated password": "xK9#" + "mQ2$vL8" + "@pR4z",
}


@pytest.mark.parametrize("kind", TOKENS)
@pytest.mark.parametrize(
    "setting", ["{}", "try {} now", "('{}')", "it is {}.", "用这个{}试试", '"a\\n{}\\nb"']
)
def test_a_bare_token_goes_whole(kind, setting):
    start, _, end = setting.partition("{}")
    cleaned = redact(setting.format(TOKENS[kind]))
    assert cleaned in [f"{start}[redacted:{name}]{end}" for name in ("token", "secret", "password")]


@pytest.mark.parametrize(
    "setting",
    [
        "DB_PASSWORD={}",
        "PGPASSWORD='{}' psql",
        'export SMTP_PASS="{}"',
        '{{"password": "{}", "user": "app"}}',
        '{{\\"password\\": \\"{}\\"}}',
        "db:\n  password: {}\n  port: 5432",
        "password: |\n  {}\n",
        "- name: DB_PASSWORD\n  value: {}",
        'dbPassword := "{}"',
        'password: str = "{}"',
        ":password => '{}'",
        'config["client_secret"] = "{}"',
        'os.getenv("DB_PASSWORD", "{}")',
        "spring.datasource.password={}",
        "Server=db;Password={};Database=app",
        "https://api.test/v1?api_key={}&page=2",
        "<password>{}</password>",
        "**Password:** {}",
        "postgres://app:{}@db.internal:5432/app",
        "redis://:{}@cache",
        "curl -s -u admin:{} https://api.test",
        "mysql -u root -p{} shop",
        "sshpass -p '{}' ssh host",
        "docker login -u ci -p {}",
        "redis-cli -h cache -a {} ping",
        "deploy --password {} --force",
        "deploy --api-key={}",
        "aws configure set aws_secret_access_key {}",
        "machine api.test login me password {}",
        "CREATE USER app WITH PASSWORD '{}';",
        "CREATE USER app IDENTIFIED BY '{}';",
        "Authorization: Bearer {}",
        '-H "Authorization: Basic {}"',
        "X-Api-Key: {}",
        "the password is {}",
        "The password is {}. Do not commit it.",
        "the password for the staging db is {}, by the way",
        "my password's `{}`",
        "I changed the password to {} yesterday",
        "user admin, password {}",
        "use {} as the password",
        "my api key's {}",
        "the token is: {}",
        "log in with admin / {} and look",
        "creds are admin:{}",
        "the login is me@shop.test / {}",
        "password (staging): {}",
        "the password is\n{}",
        "I changed the password from {0} to {0}",
        "ssh in as deploy with {}",
        "echo {} | sudo -S ls",
        "htpasswd -bc .htpasswd admin {}",
        "openssl pkcs12 -passin pass:{} -in a.p12",
        "requests.get(url, auth=('admin', '{}'))",
        'HTTPBasicAuth("admin", "{}")',
        "| DB password | {} |",
        "user admin pass {}",
        "Das Passwort ist {}",
        "数据库密码是{}，别提交",
    ],
)
def test_a_labelled_value_goes_and_its_setting_stays(setting):
    cleaned = redact(setting.format(WEAK)).replace("[redacted:email]", "me@shop.test")
    assert cleaned in [setting.format(f"[redacted:{kind}]") for kind in ("password", "secret", "token")]


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("the password is {}", "swordfish"),
        ("the wifi password is {} and the printer is upstairs", "Sunflower"),
        ("the password is {} if you need it", "correct-horse-battery-staple"),
        ("my passphrase is {}.", "correct horse battery staple"),
        ('the password is "{}"', "blue moon river"),
        ("the password is {}", "Tr0ub4dor&3"),
        ("the password is {} for now", "$ecr3t!pw"),
        ("the password is {}", "xkqzHvbnWqplMzrt"),
        ("the password is {}", "Winter2026ing"),
        ("the password is {}", "größe2026!"),
        ("the password is {} please remember it", "opensesame"),
        ("the password is {}", "john.doe99"),
        ("the admin password is '{}'", "correct horse"),
        ("username bob password {}", "swordfish"),
        ("password: {}", "swordfish"),
        ("password: {}", "Pa55.word"),
        ("DB_PASSWORD={}", "it's4me"),
        ("DB_PASSWORD={}", "your_mom99"),
        ("POSTGRES_PASSWORD={}", "postgres"),
        ("DB_PASSWORD={}", "correct.horse"),
        ("DB_PASSWORD={}", "größe2026"),
        ("JWT_SECRET={}", "supersecretvalue"),
        ('password = "{}"', "two words"),
        ("mysql://root:{}@db/app", "p@ss/w0rd"),
        ("mysql://root:{}@db/app", "p@ssw0rd"),
        ("MAPS_KEY={}", HEX),
        ("the api key is {}", HEX),
        ("the api key is {}", "abcd-1234-efgh-5678"),
        ("api_key: {}", "123e4567-e89b-12d3-a456-426614174000"),
        ("Cookie: {}", f"theme=dark; sid={HEX}"),
        ("https://hooks.slack.com/services/{}", f"T0AAAAAAA/B0BBBBBBB/{chars(24)}"),
        ("| user | password |\n|---|---|\n| shop | {} |", "sunflower"),
        ('smtp.login("mailer", "{}")', "xKqzHvbnWqpl"),
        ('props.put("password", "{}")', "s3cr3t_pa55"),
        ("twine upload -u ci -p {} dist", "blue-Falcon-42"),
        ("my pin is {}", "4821"),
        ("{} is my API key", HEX),
        ("use {} as the staging access token", HEX),
        ("the master key is {}", "abcd-1234-efgh"),
        ("Server=db;User Id=sa;Password={};", "Blue moon1"),
        ("my seed phrase is {}.", " ".join(["pear", "plum", "fig"] * 4)),
    ],
)
def test_words_and_hashes_go_when_they_are_called_a_secret(setting, value):
    cleaned = redact(setting.format(value))
    assert cleaned in [setting.format(f"[redacted:{kind}]") for kind in ("password", "secret", "token")]


def key_block(line_break, closed):
    label = "OPENSSH PRIVATE" + " KEY"
    lines = [f"-----BEGIN {label}-----", chars(64), chars(63), "Zm9v", *[f"-----END {label}-----"] * closed]
    return line_break.join(lines)


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\\n", "\n    "])
@pytest.mark.parametrize("closed", [True, False])
def test_a_private_key_goes_and_the_words_after_it_stay(line_break, closed):
    said = f"here:\n{key_block(line_break, closed)}\nnever commit it"
    assert redact(said) == "here:\n[redacted:private-key]\nnever commit it"


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("jane.doe+work@example.co.uk", "email"),
        ("josé@example.com", "email"),
        ("+44 20 7946 0958", "phone"),
        ("+14155550123", "phone"),
        ("+1 (415) 555-0123", "phone"),
        ("(415) 555-0123", "phone"),
        ("415-555-0123", "phone"),
        ("4111 1111 1111 1111", "card"),
        ("5555555555554444", "card"),
        ("3782-822463-10005", "card"),
        ("DE89 3704 0044 0532 0130 00", "iban"),
        ("GB82WEST12345698765432", "iban"),
        ("078-05-1120", "id"),
        ("AB 12 34 56 C", "id"),
    ],
)
def test_personal_data_goes(value, kind):
    assert redact(f"it is {value}. Thanks") == f"it is [redacted:{kind}]. Thanks"


def test_a_local_phone_number_goes_when_it_is_called_one():
    assert redact("call me on 030 1234 5678") == "call me on [redacted:phone]"


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("a <private>b</private> c", "a [redacted:private] c"),
        ("a <PRIVATE>b\nb</Private> c <private>d</private>", "a [redacted:private] c [redacted:private]"),
        ("a <private>b <private>c</private> d</private> e", "a [redacted:private] e"),
        ("a <private>b\nand all the rest", "a [redacted:private]"),
        ('a <private why="x">b</private > c', "a [redacted:private] c"),
        ("a < private >b</ private> c", "a [redacted:private] c"),
        ("a \\<private\\>b\\</private\\> c", "a [redacted:private] c"),
        ("a &lt;private&gt;b&lt;/private&gt; c", "a [redacted:private] c"),
        (
            "a <!-- private -->b<!-- /private --> c [private]d[/private]",
            "a [redacted:private] c [redacted:private]",
        ),
        ("a <private note>b</private> c", "a [redacted:private] c"),
        ("a <private>b List<private Foo> c</private> d", "a [redacted:private] d"),
        ("a </private> b", "a </private> b"),
        ("wrap it in `<private>` tags", "wrap it in `<private>` tags"),
    ],
)
def test_private_spans_go(said, kept):
    assert redact(said) == kept


def test_a_value_named_in_one_message_goes_from_another():
    known = secrets_in(f"the password is {WEAK}")
    assert known == {WEAK}
    assert redact(f"./connect -p{WEAK}", known=known) == "./connect -p[redacted:secret]"


def test_a_value_goes_where_it_recurs_in_the_same_text():
    assert WEAK not in redact(f"tried {WEAK}; yes, the password is {WEAK}")


def test_many_known_values_all_go():
    known = {f"{WEAK}-{number}-z" for number in range(500)}
    assert redact(" ".join(known), known) == " ".join(["[redacted:secret]"] * 500)


def test_a_password_that_is_a_plain_word_does_not_take_the_word_with_it():
    assert redact("DB_PASSWORD=postgres, so restart postgres").endswith("so restart postgres")


def test_a_short_password_does_not_break_a_hash_that_contains_it():
    assert redact("commit 9abc1234f", known={"abc123"}) == "commit 9abc1234f"
