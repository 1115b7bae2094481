import gc
import weakref

from akb_assets.store.segments import Row, SegmentReader, write_segment


def test_a_dropped_reader_is_freed_without_a_collection(tmp_path):
    segment = write_segment(tmp_path, [Row(b"{}"), Row(b"[]")]).stem
    reader = SegmentReader(tmp_path)
    assert reader.row(segment, 1).body == b"[]"
    held = weakref.ref(reader)
    gc.disable()
    try:
        del reader
        assert held() is None
    finally:
        gc.enable()
