"""Everything in Lungline that is not Streamlit."""

# Under a second name every class would exist twice, and a finding would not equal itself.
if __name__ != "lungline.core":
    raise ImportError(f"Import this package as lungline.core, not {__name__}.")
