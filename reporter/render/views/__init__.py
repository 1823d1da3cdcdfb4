"""Each kind of result as sentences, tables and figures, ready for any form of output."""
