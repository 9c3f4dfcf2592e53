"""Several curators on one project: assignment, agreement between curators, and adjudication."""
