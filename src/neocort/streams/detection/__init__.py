"""The detectors' parts: each field's signals, the incidents that they start, and recordings for `inspect`."""
