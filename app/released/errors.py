from blindcal.released_imports import forward

forward(__name__)
