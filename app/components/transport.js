// Entry point of the transport component, which every page mounts. It connects the tab's `ActionTransport`
// to Streamlit. The instance is stored on `window`, where it outlives navigation and the editor finds it.

import { ActionTransport } from "./action_transport.js";
import { Notice } from "./notice.js";

const POLL_INTERVAL_MS = 250;

function startTransport(notice) {
  const transport = new ActionTransport(sessionStorage);
  transport.addEventListener("reply", ({ detail: { action, error } }) => {
    const isShownInEditor =
      action.clientId === transport.clientId && action.documentId === transport.document?.id;
    if (error && !isShownInEditor) notice.addError(error);
  });
  setInterval(() => {
    const isSignInPage = document.querySelector(".st-key-sign-in-page") !== null;
    notice.setUnsavedCount(isSignInPage ? transport.unsavedActions.length : 0);
    transport.pollServer();
  }, POLL_INTERVAL_MS);
  // The sign-in page does not mount the transport and needs no warning: signing in keeps sessionStorage.
  addEventListener("beforeunload", (event) => {
    if (transport.unsavedActions.length && transport.channel.isMounted()) event.preventDefault();
  });
  // A restarted server has no session for this tab, and ignores fragment reruns until the whole app has run.
  new MutationObserver(([{ target }]) => {
    if (target.dataset.testConnectionState === "CONNECTED") transport.rerunApp();
  }).observe(document.body, { subtree: true, attributeFilter: ["data-test-connection-state"] });
  return transport;
}

export default function mountTransport({ data, parentElement, setStateValue }) {
  const isFirstMount = !window.eventnestTransport;
  window.eventnestNotice ??= new Notice();
  window.eventnestTransport ??= startTransport(window.eventnestNotice);
  if (data.loadError) window.eventnestNotice.addError(data.loadError);
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API requires HTTPS, and the app does not
  if (data.cookie) document.cookie = data.cookie;
  window.eventnestTransport.channel = {
    isMounted: () => parentElement.isConnected,
    postRequest: (request) => setStateValue("request", request),
    rerunApp: () => window.eventnestRerunApp?.(),
  };
  window.eventnestTransport.handleResponse(data);
  if (isFirstMount) dispatchEvent(new Event("eventnest-transport-ready"));
}
