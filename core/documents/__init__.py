"""The document model: text, annotations, schemas and sentence boundaries."""
