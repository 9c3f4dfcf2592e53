// Streamlit's links to pages have no query string. This adds the project of the displayed page to each.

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

// The listeners outlive the component, which is unmounted for a moment during a change of page.
export default function ({ data }) {
  if (!window.eventnestLinks) {
    const links = (window.eventnestLinks = {});
    new MutationObserver(() => updateLinks(links.query))
      .observe(document.body, { childList: true, subtree: true, attributeFilter: ["href"] });
    addEventListener("click", followLink, { capture: true });
  }
  window.eventnestLinks.query = data.query;
  updateLinks(data.query);
  // A query that the server sets would be a second history entry, and Back would stop at the first.
  const url = new URL(location.href);
  if (data.isMissingFromUrl && !url.searchParams.has("project")) {
    for (const [name, value] of new URLSearchParams(data.query)) url.searchParams.set(name, value);
    history.replaceState(history.state, "", url);
  }
}
