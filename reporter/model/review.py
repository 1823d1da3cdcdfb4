"""What the writer and the reader of a sheet of disputed labels agree on."""

CORRECTED = "corrected_label"
TEST_SET = "test_set"
# An empty cell changes nothing, so a sample that has no label at all needs a word.
NO_LABELS = "(none)"
