"""The ways of forecasting business failure."""
