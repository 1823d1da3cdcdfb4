"""Which notices about a run are doubts: signs that its figures may be misread. A doubt blocks shipping."""

from collections.abc import Iterable

from reporter.model.notice import Notice
from reporter.model.run import Run

_DOUBTS = """
    all_accepted below_chance budget_unlimited classes_numbered_apart decisions_unused filler_label
    formulas_uncalculated labels_alike logits_doubtful looks_multi_label low_auc missing_as_class
    mlflow_disagrees none_as_label one_sample_per_class own_labels_unused positive_misspelled score_doubtful
    scores_disagree scores_sorted scores_unrelated threshold_outside truth_elsewhere truth_from_scores
    unanswered_skipped winners_beside_classes
"""
# These say how a file was read, or what its figures cannot show. The figures themselves stand.
_REMARKS = """
    accuracy_misleads amended arrays_left_out budget_unmet class_only_predicted classes_respelled
    confidence_converted confidence_unused date_in_future decisions_found duration_unit empty_counts
    empty_rows_kept encoding_guessed groups_unused ignored_rows label_as_prediction label_columns_left_out
    label_scores_compete label_scores_unbounded labels_parted labels_too_small labels_unfitted
    labels_without_samples logits_undeclared long_negatives mlflow_dataset_unknown mlflow_families_alike
    mlflow_family mlflow_maybe_training mlflow_percent mlflow_positive_assumed mlflow_table_contradicted
    mlflow_table_epochs mlflow_table_mistakes mlflow_table_splits mlflow_table_validation mlflow_tables_alike
    mlflow_unit_unknown one_class_only one_hot_columns one_label_at_most positive_absent
    probabilities_incomplete rows_above_header score_unused skipped_rows slice_values_alike stray_quote
    stream_without_durations subsets_mixed threshold_fitted threshold_from_same_samples too_few_groups
    too_few_hours too_few_negatives too_few_positives top_classes_only trial_groups_unused
    unanswered_as_negative unanswered_merged weights_uneven weights_unused
"""
IS_DOUBT = dict.fromkeys(_DOUBTS.split(), True) | dict.fromkeys(_REMARKS.split(), False)


def doubts_among(run: Run, notices: Iterable[Notice]) -> list[Notice]:
    """The doubts among a run's notices. A code that has not said what it is counts as one."""
    return [notice for notice in notices if IS_DOUBT.get(notice.code, True)]
