"""Reports as email: who gets one, the message, and its delivery."""
