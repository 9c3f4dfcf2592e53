"""The use cases of a project, independent of any user interface: import, edit, search, export and back up.

`project.Project` is the entry point. The editor's operations are in `operations`.
"""
