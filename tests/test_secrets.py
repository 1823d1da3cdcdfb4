"""Secrets are planted in addresses, variables and parameters, and looked for in every form of output."""

import logging
import subprocess
import sys
import traceback
import warnings
from email import message_from_bytes
from pathlib import Path

import pytest

import reporter
from reporter.masking import is_secret, masked_message, masked_text
from reporter.store import records, versions
from tests.web.conftest import site  # noqa: F401

SECRET = "Zq7xK2planted"
# No connection is made to these: each is refused as a name or a file.
ADDRESSES = [
    f"postgresql://me:{SECRET}@127.0.0.1/runs",
    f"postgresql://me:a/c?d {SECRET}@127.0.0.1:1/runs",
    f"postgresql://me:{SECRET * 9}@127.0.0.1/runs",
    f"host=127.0.0.1 password='a {SECRET}' dbname=runs",
    f"http://{SECRET}@127.0.0.1:1",
    f"http://127.0.0.1:1/?token={SECRET}",
]
PARAMS = {
    "hf_token": SECRET,
    "db_url": f"postgresql://etl:{SECRET}@db/features",
    "client": f"{{'apiKey': '{SECRET}', 'retries': 3}}",
    "max_tokens": 512,
}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("(postgresql://me:p@s:s/w#?@db/runs)", "(postgresql://me:***@db/runs)"),
        ("'postgresql:/me:a b@db/runs'", "'postgresql:/me:***@db/runs'"),
        ("mysql+pymysql://me:123/4@db:3306/x", "mysql+pymysql://me:***@db:3306/x"),
        ("redis://:pw@cache", "redis://:***@cache"),
        ("me:pw@db/runs", "me:***@db/runs"),
        ("https://t0ken@host/a and https://t0ken:@host", "https://***@host/a and https://***@host"),
        ("https://t0ken:x-oauth-basic@host/a.git", "https://***@host/a.git"),
        ("url: /?token=abc/api/2.0/x (Caused by", "url: /?token=*** (Caused by"),
        ("https://b/k?sv=1&sig=a%2B&X-Amz-Signature=f0", "https://b/k?sv=1&sig=***&X-Amz-Signature=***"),
        ("Server=db;Pwd=a1;Database=x", "Server=db;Pwd=***;Database=x"),
        ("Set PGPASSWORD=a.b, then retry.", "Set PGPASSWORD=***, then retry."),
        ('{"api_key": "a\\"b", "lr": 0.1}', '{"api_key": "***", "lr": 0.1}'),
        ("train.py --hub-token abc123 --lr 1", "train.py --hub-token *** --lr 1"),
        ("db:\n  password: abc\n  port: 1", "db:\n  password: ***\n  port: 1"),
        ('secret="' + "\\" * 99, "secret=***"),
        ("Authorization: Bearer abcd.1234", "Authorization: Bearer ***"),
        (f"use hf_{'aB3' * 11} here", "use *** here"),
    ],
)
def test_a_secret_is_masked_and_the_rest_stays(text, shown):
    assert masked_text(text) == masked_text(shown) == shown


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://me@db:5432/runs?user=me@corp.example",
        "postgresql://me@a:5432,b:5433/runs, or ask ops@corp.example",
        "http://127.0.0.1:8000/run?name=wake/@latest",
        "http://localhost:5000 did not answer ops@corp.example",
        "sqlite:///C:/Users/me@corp/mlflow.db",
        "models:/fraud@champion",
        "abfss://data@account.dfs.core.windows.net/a",
        "docker://python:3.11@sha256:0f",
        "mailto:qa@example.com",
        "pad_token='<pad>' max_tokens=512 sort_key=length use_auth_token=True token=the",
        "It needs a password: set one.",
        "sk-learn-baseline-with-a-long-name-and-more-words",
    ],
)
def test_what_only_looks_like_a_secret_stays(text):
    assert masked_text(text) == text


def test_a_parameter_is_secret_by_its_name_and_value():
    secret = "hf_token HF_TOKEN accessToken db.password AWS_SECRET_ACCESS_KEY wandb/api-key client_secret"
    plain = "tokenizer eos_token pad_token_id token_pattern key cache_key bypass second_pass password_length"
    assert [name for name in f"{secret} {plain}".split() if is_secret(name, "abc123")] == secret.split()
    assert is_secret("password", 1234) and not is_secret("hub_token", "<HUB_TOKEN>")


def test_a_secret_from_the_environment_is_masked_where_a_server_quotes_it(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", SECRET)
    monkeypatch.setenv("PGPASSWORD", "reporter")
    assert masked_message(f"reporter: {SECRET} has expired") == "reporter: *** has expired"


@pytest.mark.parametrize("address", ADDRESSES)
def test_no_message_shows_an_address_that_was_given_in_the_wrong_place(cli, address, site):  # noqa: F811
    cli("record inputs/tied-scores.csv --name v1")
    for command in (
        "",
        "verify",
        "list",
        "list --limit",
        "copy",
        "copy --to b.db",
        "show",
        "record",
        "record --debug",
        "report v1 --slice",
        "report v1 --email",
        "edit v1 --untag",
        "import",
    ):
        done = cli(command, address, status=2)
        assert SECRET not in done.out + done.err, command
    archive = reporter.Archive()
    for call in (archive.report, archive.record, archive.history, archive.delete):
        with pytest.raises(reporter.InputError) as refused:
            call(address)
        assert SECRET not in repr(refused.value) + "".join(traceback.format_exception(refused.value))
    assert SECRET not in repr(reporter.Archive(address))
    assert SECRET not in site()("/run", 404, query_string={"name": address}).text


def test_a_fault_or_a_librarys_warning_shows_no_secret(cli, monkeypatch, caplog):
    def fail(*_, **__):
        print(warnings.formatwarning(ADDRESSES[0], UserWarning, "library.py", 1), file=sys.stderr)
        logging.getLogger("reporter.any.module").warning("Trying %s", ADDRESSES[4])
        raise ValueError(ADDRESSES[5])

    monkeypatch.setattr("reporter.archive.Archive.verify", fail)
    told = cli("verify --debug", status=3).err
    assert told.count("***") == 4 and SECRET not in told + caplog.text


def test_a_program_that_set_up_no_logging_still_gets_warnings():
    program = f"import logging, reporter; logging.getLogger('reporter.store').warning('{ADDRESSES[0]}')"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stderr == "postgresql://me:***@127.0.0.1/runs\n"


def plant(inputs):
    archive = reporter.Archive()
    for number, name in enumerate(("v1", "v2")):
        archive.record(
            inputs / "tied-scores.csv",
            experiment="w",
            name=name,
            params=PARAMS | {"hf_token": f"{SECRET}{number}"},
            tags=[f"wandb_api_key={SECRET}"],
            note=f"From {ADDRESSES[0]}",
            dataset=f"https://store/test.csv?sig={SECRET}",
        )
    archive.amend("v2", params={"password": SECRET}, reason=f"See {ADDRESSES[4]}")
    archive.edit("v1", note=ADDRESSES[5], tags=[f"secret={SECRET}"])
    return archive


def test_secrets_are_masked_before_they_are_stored(inputs):
    archive = plant(inputs)
    again = archive.amend("v2", params={"password": SECRET})
    assert len(again.to_dict()["amendments"]) == 1
    archive.amend("v2", undo=True)
    assert SECRET.encode() not in Path("reporter.db").read_bytes()
    assert archive.report("v2").to_dict()["run"]["params"] == {
        "hf_token": "***",
        "db_url": "postgresql://etl:***@db/features",
        "client": "{'apiKey': '***', 'retries': 3}",
        "max_tokens": 512,
    }


def test_what_an_earlier_release_stored_is_in_no_output(cli, inputs, site, pdf_pages):  # noqa: F811
    with pytest.MonkeyPatch.context() as earlier:
        earlier.setattr(versions, "without_secrets", lambda run: run)
        for name in ("without_secrets", "masked_tag", "masked_text"):
            earlier.setattr(records, name, lambda given: given)
        archive = plant(inputs)
    assert Path("reporter.db").read_bytes().count(SECRET.encode()) > 10
    shown = [archive.runs().to_csv(), cli("verify").out, cli("site -o out/site").out]
    commands = ("report v2", "compare v1 v2", "history w", "rank w", "digest", "check v2 --require f1>=0")
    for number, command in enumerate(commands):
        done = cli(f"{command} -o out/{number}.html -o out/{number}.md -o out/{number}.json")
        shown += [done.out, done.err]
    shown += [cli(f"{command} {form}").out for command in ("list", "show v2") for form in ("", "--json")]
    cli("report v2 -o draft.eml")
    for part in message_from_bytes(Path("draft.eml").read_bytes()).walk():
        if part.get_content_type() == "application/pdf":
            Path("attached.pdf").write_bytes(part.get_payload(decode=True))
        elif not part.is_multipart():
            shown.append(part.get_payload(decode=True).decode())
    shown += pdf_pages("attached.pdf")
    shown += [path.read_text(encoding="utf-8") for path in Path("out").rglob("*") if path.is_file()]
    ask = site()
    for page in ("", "runs", "run?name=v2", "compare?baseline=v1&candidate=v2", "rank?experiment=w"):
        shown.append(ask(f"/{page}").html)
    assert [text[max(0, at - 200) : at + 40] for text in shown if (at := text.find(SECRET)) >= 0] == []
    assert sum("etl:***@db" in text for text in shown) > 5
