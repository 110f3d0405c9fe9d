"""The web app. Of the project it uses only what `zerodojo` exports."""
