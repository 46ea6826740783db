"""Thin Prefect tasks that move frames between the warehouse and the science."""
