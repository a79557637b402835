"""The forecaster's parts: tile coding, lagged regressors, a model for each horizon, and the backtest."""
