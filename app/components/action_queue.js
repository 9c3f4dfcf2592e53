// The actions that the server has not acknowledged. They are stored, so that they survive a page reload.

// An action's fields, and their keys in storage. A tab can hold actions that an earlier release stored, so
// these keys and the storage key must not change.
const STORED_KEYS = {
  id: "id",
  clientId: "client",
  sequenceNumber: "number",
  createdAt: "at",
  projectId: "project",
  isAssigned: "assigned",
  documentId: "document",
  lastSeenActionId: "seen",
  operation: "operation",
  parameters: "values",
};

const serializeAction = (action) =>
  Object.fromEntries(Object.entries(STORED_KEYS).map(([field, key]) => [key, action[field]]));

const deserializeAction = (record) =>
  Object.fromEntries(Object.entries(STORED_KEYS).map(([field, key]) => [field, record[key]]));

export class ActionQueue {
  #storage;
  #storageKey;

  /** Load the queue `id`, which identifies a database and a user, from a Web Storage object. */
  constructor(id, storage) {
    this.id = id;
    this.#storage = storage;
    this.#storageKey = `eventnest ${id}`;
    this.actions = JSON.parse(storage.getItem(this.#storageKey) ?? "[]").map(deserializeAction);
  }

  /** The actions that modify a document. Queries are not stored. */
  get unsavedActions() {
    return this.actions.filter((action) => !action.isQuery);
  }

  addAction(action) {
    this.actions = [...this.actions, action];
    this.#storeActions();
  }

  /** Remove and return the actions whose IDs are keys of `replies`. */
  removeAcknowledged(replies) {
    const isAcknowledged = (action) => Object.hasOwn(replies, action.id);
    const acknowledgedActions = this.actions.filter(isAcknowledged);
    if (acknowledgedActions.length) {
      this.actions = this.actions.filter((action) => !isAcknowledged(action));
      this.#storeActions();
    }
    return acknowledgedActions;
  }

  #storeActions() {
    this.#storage.setItem(this.#storageKey, JSON.stringify(this.unsavedActions.map(serializeAction)));
  }
}
