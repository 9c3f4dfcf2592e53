// The recent versions of the open document's sentences. The server sends deltas against one of them.

// Must exceed `_MAX_CACHED_VERSIONS` in editor/sentence_cache.py.
const MAX_CACHED_VERSIONS = 8;

export class SentenceCache {
  latestVersion = null;
  #sentencesByVersion = new Map();

  /** Return all sentences of `version`: those of `baseVersion`, with `changedSentences` replaced by index. */
  applyDelta({ version, baseVersion, sentenceCount, changedSentences }) {
    const baseSentences = this.#sentencesByVersion.get(baseVersion);
    const sentences =
      this.#sentencesByVersion.get(version) ??
      Array.from({ length: sentenceCount }, (_, i) => changedSentences[i] ?? baseSentences[i]);
    this.#sentencesByVersion = new Map(
      [...this.#sentencesByVersion, [version, sentences]].slice(-MAX_CACHED_VERSIONS),
    );
    this.latestVersion = version;
    return sentences;
  }
}
