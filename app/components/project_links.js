// Entry point of a component that adds the current project's query string to Streamlit's links to pages.

const LINK_SELECTOR = ["stTopNavLink", "stTopNavDropdownLink", "stSidebarNavLink", "stPageLink-NavLink"]
  .map((testId) => `a[data-testid="${testId}"]`)
  .join(", ");

function updateLinks(query) {
  for (const link of document.querySelectorAll(LINK_SELECTOR)) {
    const url = new URL(link.href);
    url.search = query;
    if (url.origin === location.origin && link.getAttribute("href") !== url.href) link.href = url.href;
  }
}

// Streamlit's click handler ignores `href`, but its history handler reads the whole URL.
function followLink(event) {
  const link = event.target.closest?.(LINK_SELECTOR);
  if (link?.origin !== location.origin) return;
  event.stopPropagation();
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.href !== location.href) history.pushState({}, "", link.href);
  dispatchEvent(new PopStateEvent("popstate"));
  if (link.dataset.testid === "stTopNavDropdownLink") {
    document.querySelector('[data-testid="stTopNavSection"][aria-expanded="true"]')?.click();
  } else if (link.dataset.testid === "stSidebarNavLink") {
    document.querySelector('[data-testid="stSidebarCollapseButton"] button')?.click();
  }
}

// The listeners outlive the component, which is unmounted briefly during navigation.
export default function mountProjectLinks({ data }) {
  if (!window.eventnestLinks) {
    window.eventnestLinks = {};
    new MutationObserver(() => updateLinks(window.eventnestLinks.query)).observe(document.body, {
      childList: true,
      subtree: true,
      attributeFilter: ["href"],
    });
    addEventListener("click", followLink, { capture: true });
  }
  window.eventnestLinks.query = data.query;
  updateLinks(data.query);
  // Setting the query on the server would add a second history entry, and Back would stop at the first.
  const url = new URL(location.href);
  if (data.isMissingFromUrl && !url.searchParams.has("project")) {
    for (const [name, value] of new URLSearchParams(data.query)) url.searchParams.set(name, value);
    history.replaceState(history.state, "", url);
  }
}
