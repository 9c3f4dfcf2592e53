"""The tagger: an encoder, a recurrent layer and a CRF, for entities, triggers or flat events."""
