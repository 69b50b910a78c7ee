"""`lz report` and `kubectl lz report`: runs on one HTML page that needs no other file."""
