"""The forecaster's parts: seasons, leading fields, a temporal memory, a regression, a blend and a band."""
