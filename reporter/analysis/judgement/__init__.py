"""The one answer to "Ship it?": no, until five checks hold."""
