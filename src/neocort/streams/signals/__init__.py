"""The default detector's signals: each measures one way in which a field can depart from its past."""
