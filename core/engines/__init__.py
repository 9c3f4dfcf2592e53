"""The engines that predict events or entities, and their model directories."""
