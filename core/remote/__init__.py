"""Downloads from other hosts. They happen only when the user requests them."""
