"""The variables that forecasts are made from."""
