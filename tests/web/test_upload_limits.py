import pytest
from flask import request

from blindcal.files.limits import MAX_FILE_BYTES, MAX_ZIP_BYTES
from blindcal.web.upload_limits import MAX_FORM_BYTES, allow_uploads


@pytest.mark.parametrize(
    ("path", "beyond_a_form"),
    [
        ("/login", 0),
        ("/missing", 0),
        ("/studies/1/name", 0),
        ("/audit", MAX_FILE_BYTES),
        ("/judge_calibration/admin/results/token", MAX_FILE_BYTES),
        ("/studies/1/practice/write", MAX_FILE_BYTES),
        ("/api/v1/studies/1/items", MAX_FILE_BYTES),
        ("/api/v1/studies/1/batches", MAX_FILE_BYTES),
        ("/api/v1/studies/1/images", MAX_FILE_BYTES + MAX_ZIP_BYTES),
        ("/judge_calibration/admin/drafts", MAX_FILE_BYTES + MAX_ZIP_BYTES),
        ("/studies/1/batches/new", MAX_FILE_BYTES + MAX_ZIP_BYTES),
    ],
)
def test_a_route_takes_only_as_much_as_it_declares(app, path, beyond_a_form):
    with app.test_request_context(path, method="POST"):
        allow_uploads()
        assert request.max_content_length == MAX_FORM_BYTES + beyond_a_form
