"""Which notices about a run are doubts: signs that its figures may be misread. A doubt blocks shipping."""

from collections.abc import Iterable

from reporter.errors import InputError, suggest
from reporter.model.checks import several
from reporter.model.labels import metric_key
from reporter.model.notice import Notice
from reporter.model.run import Run

# `record` settles or refuses most of these, so they are mainly found on the runs of earlier releases.
_DOUBTS = """
    all_accepted below_chance blank_cells budget_unlimited classes_numbered_apart corrections_unused
    decisions_unused duration_unit filler_label formulas_uncalculated frames_as_samples labels_alike
    logits_doubtful logits_undeclared long_negatives looks_multi_label low_auc missing_as_class
    mlflow_disagrees mlflow_maybe_training models_pooled none_as_label one_sample_per_class own_labels_unused
    copies_counted counts_unused frames_as_classes rows_in_quotes
    positive_misspelled positive_unlikely score_doubtful scores_disagree scores_sorted scores_unrelated
    slice_values_alike subsets_mixed threshold_outside truth_elsewhere truth_from_scores
    unanswered_as_negative unanswered_skipped weights_unused winners_beside_classes
"""
# These say how a file was read, or what its figures cannot show. The figures themselves stand.
_REMARKS = """
    accuracy_misleads amended answer_found arrays_left_out blanks_absent budget_unmet case_matters
    class_only_predicted classes_respelled confidence_converted confidence_unused copies_dropped
    date_in_future decisions_found distances_found empty_counts empty_rows_kept encoding_guessed few_sources
    formulas_unused frames_found frames_gathered groups_found hours_set_aside ignored_cells ignored_rows
    label_as_prediction label_columns_left_out label_scores_compete label_scores_unbounded labels_joined
    labels_parted labels_too_small labels_unfitted labels_without_samples logits_found
    mlflow_artifacts_missing counts_found probabilities_found slice_values_joined
    mlflow_dataset_unknown mlflow_families_alike mlflow_family mlflow_percent mlflow_positive_assumed
    mlflow_stepwise mlflow_table_contradicted mlflow_table_epochs mlflow_table_mistakes mlflow_table_splits
    mlflow_table_validation mlflow_tables_alike mlflow_unit_unknown multi_label_found negatives_too_long
    no_label_words one_class_only one_hot_columns one_label_at_most positive_absent probabilities_incomplete
    readings_agree repeats_found rows_above_header score_unused scores_incomplete scores_set_aside
    skipped_rows stray_quote stream_without_durations taken_as_is threshold_fitted threshold_from_same_samples
    too_few_groups too_few_hours too_few_negatives too_few_positives top_classes_only unanswered_counted
    no_cheap_threshold unanswered_merged weights_found weights_uneven
"""
EVERY_DOUBT = tuple(sorted(_DOUBTS.split()))
IS_DOUBT = dict.fromkeys(EVERY_DOUBT, True) | dict.fromkeys(_REMARKS.split(), False)


def doubts_among(run: Run, notices: Iterable[Notice]) -> list[Notice]:
    """The doubts among a run's notices, less those that --as-is overrules. An unknown code counts as one."""
    return [each for each in notices if IS_DOUBT.get(each.code, True) and each.code not in run.criteria.as_is]


def is_harmless(run: Run, code: str) -> bool:
    """Whether `record` tried each reading that this notice allows, and their figures agreed."""
    return any(each.code == "readings_agree" and each.details["code"] == code for each in run.source.notices)


def checked_codes(codes: object) -> tuple[str, ...]:
    """The codes given to --as-is, sorted and in their one spelling."""
    spelled = sorted({metric_key(code) for code in several(codes)})
    for code in spelled:
        if not IS_DOUBT.get(code):
            raise InputError(f"--as-is {code}: no doubt has this code. {suggest(code, EVERY_DOUBT)}")
    return tuple(spelled)
