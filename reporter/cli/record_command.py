"""The command `record`."""

from typing import Annotated

from typer import Argument

from reporter.cli import options as shared
from reporter.cli.console import reading_progress
from reporter.cli.delivery import Destinations
from reporter.cli.options import flag, text
from reporter.errors import InputError


def record(
    files: Annotated[
        list[str],
        Argument(metavar="FILE...", help="CSV, TSV, JSON, JSON Lines, Parquet or xlsx. - is standard input."),
    ],
    experiment: Annotated[
        str | None, text("--experiment", "NAME", "The series that the run belongs to (default).")
    ] = None,
    name: Annotated[str | None, text("--name", "NAME", "The run's name (the file's stem).")] = None,
    label: Annotated[
        str | None, text("--label", "COLUMN", "True classes, if the name is not recognised.")
    ] = None,
    prediction: Annotated[str | None, text("--prediction", "COLUMN", "Predicted classes.")] = None,
    score: Annotated[str | None, text("--score", "COLUMN", "Scores for the positive class.")] = None,
    ids: Annotated[list[str] | None, text("--id", "COLUMN", "What identifies a sample. Repeatable.")] = None,
    no_id: Annotated[bool, flag("--no-id", "Take no column as the id.")] = False,
    duration: Annotated[
        str | None, text("--duration", "COLUMN", "Seconds of audio, for false accepts per hour.")
    ] = None,
    positive: Annotated[
        str | None, text("--positive", "CLASS", "Make the run binary; every other class is negative.")
    ] = None,
    lower_is_positive: Annotated[bool, flag("--lower-is-positive", "Scores are distances.")] = False,
    threshold: shared.Threshold = None,
    threshold_from: Annotated[
        str | None, text("--threshold-from", "RUN", "Take the threshold that another run arrived at.")
    ] = None,
    negative_hours: Annotated[
        float | None, text("--negative-hours", "H", "Hours of negative audio, with no --duration.")
    ] = None,
    slices: shared.Slices = None,
    p_target: shared.PTarget = None,
    params: Annotated[
        list[str] | None, text("--param", "KEY=VALUE", "A setting of the model. Repeatable.")
    ] = None,
    tags: Annotated[list[str] | None, text("--tag", "TAG", "A word to find the run by. Repeatable.")] = None,
    note: Annotated[str | None, text("--note", "TEXT", "A remark for page one.")] = None,
    dataset: Annotated[str | None, text("--dataset", "NAME", "What the test set is called.")] = None,
    dates: Annotated[
        list[str] | None, text("--date", "DATE", "When it was evaluated (now). Once, or once for each file.")
    ] = None,
    labels_file: Annotated[
        str | None, text("--labels-file", "FILE", "True labels in a second file, joined by id.")
    ] = None,
    impostors: Annotated[
        str | None, text("--impostors", "FILE", "Impostor scores; FILE then holds genuine ones.")
    ] = None,
    layout: Annotated[
        str | None,
        text("--format", "FORMAT", "kaldi, voxceleb, bob, asvspoof, confusion; or a table's, such as jsonl."),
    ] = None,
    encoding: Annotated[str | None, text("--encoding", "NAME", "Such as gbk, if the guess is wrong.")] = None,
    sheet: Annotated[str | None, text("--sheet", "NAME", "The sheet of an xlsx file.")] = None,
    skip_invalid: Annotated[
        bool, flag("--skip-invalid", "Leave bad rows out, and count them in every report.")
    ] = False,
    fold_labels: Annotated[
        bool, flag("--fold-labels", "Merge labels that differ only by case or width.")
    ] = False,
    drop: Annotated[
        list[str] | None, text("--drop", "COLUMN", "Keep this column out of the archive. Repeatable.")
    ] = None,
    outputs: shared.Outputs = None,
    as_json: shared.AsJson = False,
    lang: shared.Lang = None,
    vocabulary: shared.Vocabulary = None,
    title: shared.Title = None,
    email: shared.Email = None,
    cc: shared.Cc = None,
    subject: shared.Subject = None,
    archive: shared.Location = None,
) -> None:
    """Archive each file as a run, and print its summary.

    \b
    Examples:
      reporter record scores.csv --experiment wake --name v1 -o v1.pdf
      reporter record scores.csv --positive fraud --threshold far=1% --slice region
      reporter record scores.txt --format kaldi --labels-file trials.txt
      reporter record jan.csv feb.csv --date 2026-01-15 --date 2026-02-15
    """
    from reporter.archive import Archive

    destinations = Destinations(outputs, as_json, lang, vocabulary, title, email, cc, subject).checked()
    with reading_progress() as progress:
        report = Archive(archive).record(
            files[0] if len(files) == 1 else files,
            progress=progress,
            experiment=experiment,
            name=name,
            label=label,
            prediction=prediction,
            score=score,
            ids=ids or None,
            no_id=no_id or None,
            duration=duration,
            positive=positive,
            lower_is_positive=lower_is_positive or None,
            threshold=threshold,
            threshold_from=threshold_from,
            negative_hours=negative_hours,
            slices=slices or None,
            p_target=p_target,
            params=_parsed_params(params or []),
            tags=tags,
            note=note,
            dataset=dataset,
            date=dates or None,
            labels_file=labels_file,
            impostors=impostors,
            format=layout,
            encoding=encoding,
            sheet=sheet,
            skip_invalid=skip_invalid or None,
            fold_labels=fold_labels or None,
            drop=drop or None,
        )
    destinations.deliver(report)


def _parsed_params(texts: list[str]) -> dict[str, str]:
    params: dict[str, str] = {}
    for param in texts:
        key, equals, value = param.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--param {param!r} must be KEY=VALUE, such as lr=0.01.")
        if params.setdefault(key.strip(), value) != value:
            raise InputError(f"--param {key} is given twice, with different values.")
    return params
