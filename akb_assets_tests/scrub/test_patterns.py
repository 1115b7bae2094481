"""What one string loses and keeps, with no help from the rest of its run."""

import json

import pytest

BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6uX9b"
HEX = "0a1b2c3d4e5f6071" * 2
PREFIXES = """sk-ant-api03- sk- sk-proj- sk-or-v1- key_ crsr_ AIza gsk_ xai- hf_ lsv2_pt_ ghp_ ghs_
github_pat_ glpat- xoxb-12- sk_live_ rk_test_ whsec_ npm_ pypi-Ag dckr_pat_ ATATT lin_api_ ntn_
secret_ hvs. sbp_ sb_secret_ vcp_""".split()
TOKENS = [
    *(prefix + BODY for prefix in PREFIXES),
    "AKIA" + BODY[:16].upper(),
    "dapi" + HEX,
    f"SG.{BODY[:22]}.{BODY}",
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:8])
def test_a_token_gets_one_placeholder_wherever_it_stands(scrubber, kinds, token):
    placeholder = scrubber.text(token)
    assert kinds(placeholder) == "<SECRET>"
    for frame in (
        "a {} b",
        r"a\n{}\n",
        "k%3D{}&x",
        "\x1b[32m{}\x1b[0m",
        'api_key="{}"',
        "Bearer {}",
    ):
        assert scrubber.text(frame.format(token)) == frame.format(placeholder)


KEY = "PRIVATE" + " KEY-----"
REMOVED = [
    ("SECRET", f"-----BEGIN RSA {KEY}\n{{}}\nnext", f"{BODY}\n{BODY}\nAb==\n-----END RSA {KEY}"),
    ("SECRET", f"1\t-----BEGIN {KEY}\n2\t{{}}", f"{BODY}\n3\t{BODY}"),
    ("SECRET", "https://hooks.slack" + ".com/services/{}", f"T01/B02/{BODY}"),
    ("SECRET", "AccountName=a;AccountKey={};x", f"{BODY}+/=="),
    ("SECRET", "aws_secret_access_key = {}", f"{BODY[:20]}/{BODY[21:]}"),
    ("SECRET", "postgres://app:{}@db.internal.net/x", "p@ss-word9"),
    ("SECRET", "Authorization: Basic {}", "dXNlcjE6cHc5OQ=="),
    ("SECRET", "Cookie: {}", "sid=a81b; theme=dark"),
    ("SECRET", "export DB_PASSWORD={}", "orangetree"),
    ("SECRET", "VERCEL_TOKEN={}", BODY[:24]),
    ("SECRET", "password: {}", "hunter22"),
    ("SECRET", "password:\t{}", "Tr0ub(4dor&3"),
    ("SECRET", "password = '{}'", "two words"),
    ("SECRET", '{{"password": "{}"}}', "<a9!x"),
    ("SECRET", "<password>{}</password>", "orangetree"),
    ("SECRET", "curl -u ops:{} localhost", "orangetree"),
    ("SECRET", "mysql -u root -p{} shop", "orangetree"),
    ("SECRET", "Server=db;Pwd={};", "orangetree"),
    ("SECRET", "https://maps.example/v1?q=a&key={}&z=3", BODY[:20]),
    ("SECRET", "see https://a.example/?a=1&amp;code={}.", HEX),
    ("SECRET", "https://a.example/?token={}", "qwhzkfmdplxr"),
    ("SECRET", "https://a.example/?sv=2&sig={}", "aB3%2F-d_E6"),
    ("SECRET", "https://a.example/?X-Goog-Signature={}", HEX),
    ("SECRET", "https://a.example/login?user=ops&pwd={}", "orangetree"),
    ("SECRET", "https://a.example/cart;jsessionid={}?x=1", HEX),
    ("SECRET", "?next=%2Fv1%3Fkey%3D{}%26z%3D3", BODY[:20]),
    ("ADDRESS", '"line1": "{}"', "12 Alder Row"),
    ("EMAIL", "\b{} \x80", "ana@example.org"),
    ("EMAIL", "\x80{}", "ana@example.org"),
    ("EMAIL", "+{}", "ana@example.org"),
    ("EMAIL", "redis://cache:6379\n{}", "ana@example.org"),
    ("EMAIL", "to {}.", "Ana.Reyes+x@mail.example.org"),
    ("EMAIL", "to '{}'", "sean.o'neil@example.org"),
    ("EMAIL", "?to={}&x", "ana%40example.org"),
    ("EMAIL", "<{}>", "zoë@exämple.de"),
    ("USER", "/Users/{}/code", "ana.reyes"),
    ("USER", "cd /home/{}", "areyes"),
    ("USER", "file:///home/{}/x", "areyes"),
    ("USER", "/mnt/c/Users/{}/x", "areyes"),
    ("USER", r"C:\Users\{}\AppData", "Ana Reyes"),
    ("USER", r"C:\Users\{}\source\repos", "Ana Reyes"),
    ("USER", r"c:\\users\\{}\\x", "tom"),
    ("USER", "?p=%2FUsers%2F{}%2Fx", "areyes"),
    ("USER", "projects/-Users-{}-shop-api/a.jsonl", "areyes"),
    ("USER", "-home-{}-code-shop", "ana-reyes"),
    ("USER", "C--Users-{}-shop", "areyes"),
    ("CARD", "paid with {}.", "4111 1111 1111 1111"),
    ("CARD", "{}", "378282246310005"),
    ("IBAN", "to {} EUR", "BE68 5390 0754 7034"),
    ("IBAN", "{}", "DE89370400440532013000"),
    ("NATIONAL_ID", "{}", "219-09-9999"),
    ("NATIONAL_ID", "passport number: {}", "X1234567"),
    ("PHONE", "on {}.", "(415) 555-0132"),
    ("PHONE", "on {}", "+44 20 7946 0958"),
    ("PHONE", '"phone_number": "{}"', "0612345678"),
    ("IP", "from {}:443", "203.0.113.9"),
    ("IP", "ssh root@{}", "10.1.2.3"),
    ("IP", "[{}]", "2001:db8::8a2e:7334"),
    ("NAME", '{{"first_name": "{}"}}', "Zoë"),
    ("NAME", "last_name: {}", "Quillfeather"),
    ("ADDRESS", "{{'address1': '{}'}}", "12 Alder Row"),
    ("ADDRESS", "street: {}", "Lindenweg 4"),
    ("POSTCODE", '"zip": "{}"', "94110"),
    ("DOB", "Date of birth: {}", "3 March 1981"),
]


@pytest.mark.parametrize(("kind", "frame", "value"), REMOVED)
def test_the_value_goes_and_its_surroundings_stay(said, kinds, kind, frame, value):
    assert kinds(*said(frame.format(value))) == frame.format(f"<{kind}>")


@pytest.mark.parametrize(("kind", "frame", "value"), REMOVED)
def test_json_inside_a_string_loses_the_value_and_stays_valid(said, kinds, kind, frame, value):
    (result,) = said(json.dumps({"out": "line\n" + frame.format(value)}))
    assert kinds(json.loads(result)["out"]) == "line\n" + frame.format(f"<{kind}>")


@pytest.mark.parametrize(
    "text",
    [
        "transformations.py:12: F811 redefinition, 0.632120558828558 std::vector a[::2] @dataclass",
        "at 1700000000 or 1700000000123 or 1700000000123456 in 20260211203856_init.sql",
        "Chrome/120.0.0.0 cublas 12.1.3.1 v1.2.3.4 torch==2.41.0.3 1.3.6.1.4.1.311",
        "4001 4002 4003 4004 4005 4006 4007 4008 4009 4010 4011 4012",
        "127.0.0.1:8000 0.0.0.0 ::1 255.255.255.0 12:30:45",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b 41111111-1111-1111-1111-111111111111",
        "git@github.com:org/repo.git logo@2x.png react@18.2.0 a@b.dot(c)",
        "/home/runner/work /Users/Shared /home/user/x src/home/banner.tsx example.org/home/news",
        "password = request.POST['password']; token = tokens[0]; api_key=settings.API_KEY2",
        'password: str\nPASSWORD=$DB_PASS\n"api_key": "${KEY}"\ntoken="("\nmax_tokens: 40960000',
        'input("Password: ", "again") password=password1',
        "first_name = models.CharField(max_length=30)\nlast_name: String\naddress = '0x7f3a 12'",
        '{"name": "Read File", "address": "localhost", "next_page_token": "a1b2c3d4e5"}',
        "sk-toggleable__label-arrow task-0123456789012345678901 +2147483647 +0000",
        r'"import pytest\n@pytest.mark.slow\n+@pytest.mark.skip"',
        r'"C:\\Users\\\n D:/Users/\u0000"',
        "/list?key=name&code=404&sort_key=created1&pageToken=a1b2c3d4e5 ?key=logs/20260211a/q1.csv",
        "/v1?key=YOUR_API_KEY&token=ACCESS_TOKEN&sig={sig}&password=$PASS&api_key=my-api-key",
        '{"name": "MAX VALUE"} name: AWS LAMBDA\ncustomer: USD/EUR',
        "Traceback (most recent call last):\nKeyError: 'Maria Lopez'",
    ],
)
def test_code_survives(said, text):
    assert said(text) == [text]


def test_an_id_loses_the_credentials_in_its_query(scrubber, kinds):
    address = "https://a.example/#access_token={}&state=1"
    assert kinds(scrubber.identifier(address.format(HEX))) == address.format("<SECRET>")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Name: MARIA LOPEZ", "Name: <NAME> <NAME>"),
        ('{"account_holder": "Maria LOPEZ"}', '{"account_holder": "<NAME> <NAME>"}'),
        ("Patient: LOPEZ, MARIA", "Patient: <NAME>, <NAME>"),
        ("PASSENGER: LOPEZ/MARIA MRS", "PASSENGER: <NAME>/<NAME> MRS"),
    ],
)
def test_a_key_reveals_a_name_in_capitals(said, kinds, text, expected):
    assert list(map(kinds, said(text, "for Lopez"))) == [expected, "for <NAME>"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ana@Example.org", "ana%40example.org"),
        ("4111-1111-1111-1111", "4111111111111111"),
        ("+1 415 555 0132", "(415) 555-0132"),
        ("DE89 3704 0044 0532 0130 00", "DE89370400440532013000"),
    ],
)
def test_spellings_of_a_value_share_a_placeholder(scrubber, one, other):
    assert scrubber.text(one) == scrubber.text(other) != other
    assert scrubber.text(one) in scrubber.placeholders_of(other)


@pytest.mark.parametrize(
    "text", ["4111111111111111", "219-09-9999", "9b2d6f0e-1c3a-4e5b-8d7f-0a1b2c3d4e5f", HEX]
)
def test_ids_survive(scrubber, text):
    assert scrubber.identifier(text) == text
