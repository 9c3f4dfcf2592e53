// Streamlit redirects to the app without a message when a sign-in fails. A click on "Sign in" is therefore
// recorded in sessionStorage, and the next page load reports it to the server.

const STORAGE_KEY = "eventnest sign-in attempt";

export default function mountSignInTracker({ data, setStateValue }) {
  if (window.eventnestSignInListener) return;
  window.eventnestSignInListener = ({ target }) => {
    if (target.closest?.(".st-key-sign-in button")) sessionStorage.setItem(STORAGE_KEY, "started");
  };
  document.addEventListener("click", window.eventnestSignInListener, true);
  const wasAttempted = sessionStorage.getItem(STORAGE_KEY) !== null;
  sessionStorage.removeItem(STORAGE_KEY);
  if (wasAttempted && !data.signedIn) setStateValue("failed", true);
}
