import pytest

from reporter.errors import InputError
from reporter.mail.addresses import Recipients, resolve_recipients
from reporter.settings import EmailSettings, ExperimentSettings, Settings

SETTINGS = Settings(
    email=EmailSettings(
        lists={
            "qa": ("qa@example.com",),
            "leads": ("qa", "Leads <leads@example.com>"),
            "everyone": ("leads, qa", "wake"),
            "broken": ("qa@example",),
            "here": ("there",),
            "there": ("here",),
        }
    ),
    experiments={
        "wake": ExperimentSettings(recipients=("wake@example.com", "qa")),
        "qa": ExperimentSettings(recipients=("qa", "extra@example.com")),
        "fruit": ExperimentSettings(),
    },
)


def resolved(to, cc=(), experiment=None):
    recipients = resolve_recipients(to, cc, SETTINGS, experiment)
    return [each.username for each in recipients.to], [each.username for each in recipients.cc]


@pytest.mark.parametrize(
    ("entry", "name", "address"),
    [
        (" First.Last+tag@Example.COM\n", "", "First.Last+tag@example.com"),
        ("<qa@example.com>", "", "qa@example.com"),
        ("QA Dept. (night) <qa@example.com>", "QA Dept. (night)", "qa@example.com"),
        (r'"QA, \"night\" <shift>" <qa@example.com>', 'QA, "night" <shift>', "qa@example.com"),
        ("质量组<qa@example.com>", "质量组", "qa@example.com"),
        ("qa@例子.example.com", "", "qa@xn--fsqu00a.example.com"),
        ("root@localhost", "", "root@localhost"),
    ],
)
def test_forms_of_address(entry, name, address):
    [parsed] = resolve_recipients([entry], [], Settings(), None).to
    assert (parsed.display_name, parsed.addr_spec) == (name, address)


@pytest.mark.parametrize(
    "entry",
    [
        "",
        " , ",
        "qa@",
        "@example.com",
        "qa@example",
        "qa@@example.com",
        "qa@example..com",
        "qa@-example.com",
        "q..a@example.com",
        "质量@example.com",
        "qa@straße.example.com",
        "qa@example.com ops@example.com",
        "qa@example.com <ops@example.com>",
        "QA qa@example.com",
        "QA <qa@example.com",
        '"QA <qa@example.com>',
        "mailto:qa@example.com",
        "=?utf-8?q?ops?=@example.com",
        "q" * 250 + "@example.com",
        "qa@example.com\r\nBcc: other@example.com",
        "QA\nBcc: x <qa@example.com>",
        "QA\u2028Bcc: x <qa@example.com>",
    ],
    ids=lambda entry: entry[:40],
)
def test_a_bad_address_is_refused_not_repaired(entry):
    with pytest.raises(InputError) as raised:
        resolved(["qa"], [entry])
    assert str(raised.value).isprintable()


@pytest.mark.parametrize("separator", [",", ", ", "; ", "，", "；"])
def test_one_entry_may_hold_several(separator):
    entry = separator.join(["a@example.com", "qa", "B <b@example.com>", ""])
    assert resolved([entry]) == (["a", "qa", "b"], [])


def test_a_lone_string_is_one_entry():
    assert resolved("a@example.com", "qa") == (["a"], ["qa"])


def test_lists_name_lists_and_experiments():
    assert resolved(["everyone"]) == (["qa", "leads", "wake"], [])


def test_nobody_is_named_twice():
    assert resolved(["QA@example.com", "qa"], ["leads", "leads"]) == (["QA"], ["leads"])


def test_the_experiments_recipients_stand_in_only_for_an_empty_to():
    assert resolved([], ["leads"], "wake") == (["wake", "qa"], ["leads"])
    assert resolved(["a@example.com"], [], "wake") == (["a"], [])


def test_a_list_hides_an_experiment_of_the_same_name():
    assert resolved(["qa"]) == (["qa"], [])
    assert resolved([], [], "qa") == (["qa", "extra"], [])


@pytest.mark.parametrize("experiment", [None, "fruit", "not in the file"])
def test_there_may_be_nobody(experiment):
    assert resolve_recipients([], [], SETTINGS, experiment) == Recipients()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("laeds", "Did you mean 'leads'"),
        ("fruit", "or an experiment with recipients"),
        ("broken", r"'qa@example' in \[email.lists\] broken"),
        ("here", r"'here' includes itself, through \[email.lists\] there"),
    ],
)
def test_errors_say_where(entry, message):
    with pytest.raises(InputError, match=message):
        resolved([entry])
