"""The pages of the app. Streamlit runs each module as a script."""
