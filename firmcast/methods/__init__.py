"""The ways of forecasting ROA and ROE."""
