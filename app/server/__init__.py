"""Configuration of the Streamlit server."""
