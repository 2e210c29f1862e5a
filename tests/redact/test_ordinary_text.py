"""What stays: a lesson is no use with its command or its path blanked out."""

import pytest

from reflect.redact import redact

ORDINARY = r"""
revert 3f786850e387550fdab836ed7e6dc881de23001b and 9fceb02
image@sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
session 123e4567-e89b-12d3-a456-426614174000
/var/folders/zz/k8Xq2Lm9Zt4Vb7Nc1Rw5Yh3/T/build.log
C:\Users\dev\AppData\Local\Temp\Xq2Lm9Zt4Vb7Nc1Rw5Yh3
dist/assets/index-Xq2Lm9Zt4Vb7Nc1Rw5Yh.js
src/components/UserProfileSettingsV2/PasswordResetForm.tsx
AbstractSingletonProxyFactoryBean XMLHttpRequestUpload getElementsByTagNameNS
test_parse_utf8_with_bom_returns_200 convertRGBA8888ToYUV420 CUDA_VISIBLE_DEVICES
x86_64-unknown-linux-gnu Qwen2.5-Coder-32B-Instruct-GGUF claude-haiku-4-5-20251001
20260702143000_AddIndexToUsers 2026-07-02T14:32:10+02:00 1782995530000 192.168.100.200
v1.22.333-rc.1+build.20260702 react@18.3.1 @types/node@22.1.0 icon@2x.png getty@tty1.service
git@github.com:acme/api.git ssh://git@git.acme.test:2222/api.git
ssh deploy@build.acme.test and scp a.txt deploy@build.acme.test:/srv
http://localhost:8080/users/@me
docker run -u 1000:1000 -p 8080:80 app; mkdir -p build; mysql -u root -p shop
export GITHUB_TOKEN=$TOKEN
PASSWORD="${DB_PASSWORD:-}" TOKEN=$(gh auth token)
token: ${{ secrets.GITHUB_TOKEN }}
password = os.environ["DB_PASSWORD"]
const apiKey = process.env.API_KEY
connect(password=password, token=self.token, secret=load_secret())
APIKey: PostHogAPIKey,
def login(password: str, token: Optional[str] = None):
password: <your-password>
password: &lt;your-password>
API_KEY=your-api-key-here API_TOKEN=xxxxxxxx SECRET=...
postgres://app:${DB_PASSWORD}@db/app
Authorization: Bearer $TOKEN
max_tokens=4096 token_count: 123456 password_min_length = 12
password_file: /run/secrets/db PWD=/home/dev/app
api_key_env = "MY_PROVIDER_KEY"
{"password": "Enter your password", "token": "identifier"}
key: user_profile_2024
--- PASS: TestLogin2 (0.01s)
docker login --password-stdin, and the --password flag is gone
the password is stored in the vault
the password is wrong.
the password is case-sensitive, and the password is base64-encoded
the password is in 1Password
the password is `DB_PASSWORD` in .env
never log the token
never write the password to disk.
password: never log it
hash the password with argon2id, not sha256
the token is expired and the secret is rotated every 90 days
the key is to run migrations first
the cache key is v2-deps-3f78685a
use bearer authentication for the login/logout routes
log in with Google/GitHub
the key starts with -----BEGIN RSA PRIVATE KEY----- and is long
sk-learn-pipeline-with-scaling and npm_config_registry_mirror
integers up to +2147483647, and order 4111111111111112
pin is 1.26.4
the tests pass: `mise run check`
change the password to match
passwords are hashed, and the username and password fields are empty
echo $TOKEN | docker login --password-stdin
key = 'AB12CD34'
password = base64.b64decode(blob)
requests.get(url, auth=(user, password)) or auth=("me", "<your-password>")
| password | varchar(255) | and | password | required |
Server=db;Password=${DB_PASSWORD};
STRIPE_SECRET_KEY is the API key
the seed phrase is never stored on the server and must not be put in any log
密码存放在保险库里
Never write List<private Foo> here, and see [private](docs/private.md) or <PrivateRoute>
price_1QxTn7HbVw3ZkRd9LmYc2PsE, cus_Qx7HbVw3ZkRd9LmYc2 and pk_test_51QxTn7HbVw3ZkRd9LmYc2PsE
4242 4242 4242 4242 and 4000 0000 0000 0002, or the test card 4111 1111 1111 1111
OpenAI(api_key=key, model="gpt-4o-mini") and get_token("cl100k_base")
hash_password(password, "pbkdf2_sha256") and jwt.decode(token, key, "HS256")
connect("postgres16.internal", 5432) and sqlite3.connect("app2024.db")
echo "Token: ${TOKEN:0:30}" ${PASSWORD:?unset} ${DB_PASSWORD:-$FALLBACK}
docker run -u node -p 3000:3000 -w /app node:22; ssh -l deploy -p 2222 build1
scp -P 2222 a.zip build1:; zip -r a.zip src; mkdir -p dist2024; sqlcmd -S db -U sa -P $PASSWORD
uses: actions/checkout@v4 and docker/build-push-action@4f58ea79222b3b9dc2c8bbdd6debcef730109a75
sqlplus / as sysdba, then connect client/server code
requirepass is set in redis.conf, and gh secret set MAIL --body "$VALUE"
session_id=123e4567-e89b-12d3-a456-426614174000 tmux attach -t session=main2
password_hash_algorithm = argon2id, token_type=oauth2, secret_name: db-creds-2024
git config user.signingkey 1A8656918A8D016B
fix the password reset in `c750c96b`, see PasswordResetV2Controller and password_reset_v2.py
all 120 tests pass on python311, and bypass: level2cache
user.set_password(new_password) and page.fill("#password", TEST_PASSWORD)
<ForgotPassword to="/reset">Forgot it?</ForgotPassword>
"""


@pytest.mark.parametrize("line", ORDINARY.strip().splitlines())
def test_it_stays(line):
    assert redact(line) == line


@pytest.mark.parametrize(
    "table",
    [
        "| column | password | note |\n|---|---|---|\n| users | varchar(255) | sha256 |",
        "token,count\nthe,120\nbase64,4",
        "INSERT INTO users (name, password) VALUES ($1, $2), ('bob', crypt(:password, gen_salt('bf')));",
    ],
)
def test_a_table_about_secrets_stays(table):
    assert redact(table) == table
