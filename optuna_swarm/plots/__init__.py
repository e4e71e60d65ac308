"""Plotly figures of a population's search, and the callback that puts them in optuna-dashboard."""

from optuna_swarm.plots._dashboard import DashboardCallback
from optuna_swarm.plots._functions import plot_diversity, plot_movement, plot_progress, plot_roles

__all__ = ["DashboardCallback", "plot_diversity", "plot_movement", "plot_progress", "plot_roles"]
