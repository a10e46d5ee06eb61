"""Small made-up data sets, laid out as other tools export them."""

import json
import zlib

from tests.support.api import image_bytes

SIZE = (100, 80)
CVAT_LABELS = """<labels>
<label><name>truck</name><color>#112233</color><attributes></attributes></label>
<label><name>unused</name><attributes></attributes></label>
<label><name>car</name><attributes><attribute><name>paint</name><input_type>select</input_type>
<values>red
blue</values></attribute></attributes></label></labels>"""


def photo(key):
    """Another for each key."""
    return image_bytes(SIZE, comment=str(zlib.crc32(str(key).encode())))


def cvat_images(key=""):
    labels = f"""<annotations><version>1.1</version><meta><task>{CVAT_LABELS}</task></meta>
<image id="0" name="1.jpg" width="100" height="80">
<box label="car" occluded="1" xtl="10" ytl="20" xbr="50" ybr="60">
<attribute name="paint">blue</attribute></box>
<polygon label="truck" occluded="0" points="1,2;30,4;9,40"/></image>
<image id="1" name="é/2.jpg" width="100" height="80"/></annotations>"""
    photos = {f"images/{name}": photo(key + name) for name in ("1.jpg", "é/2.jpg")}
    return {"annotations.xml": labels} | photos


def cvat_video():
    task = "<name>lane</name><size>3</size><start_frame>0</start_frame><stop_frame>2</stop_frame>"
    box = '<box frame="{}" outside="0" keyframe="1" xtl="{}" ytl="20" xbr="60" ybr="60"/>'
    labels = f"""<annotations><version>1.1</version><meta><task>{task}{CVAT_LABELS}</task></meta>
<track id="7" label="car">{box.format(0, 10)}{box.format(2, 30)}</track></annotations>"""
    photos = {f"images/frame_{n:06d}.PNG": photo(n) for n in range(3)}
    return {"annotations.xml": labels} | photos


def label_studio():
    value = {"x": 10, "y": 25, "width": 40, "height": 50, "rectanglelabels": ["car"]}
    result = {"type": "rectanglelabels", "from_name": "label", "to_name": "image", "value": value}
    result |= {"id": "a", "original_width": 100, "original_height": 80}
    task = {"id": 1, "data": {"image": "/data/upload/1/0f3a9c2e-1.jpg"}}
    task["annotations"] = [{"id": 1, "result": [result]}]
    return {"project-1.json": json.dumps([task]), "1.jpg": photo("studio")}


def coco(names, categories=None, first_id=1, **fields):
    """One box on each photo, of the first category."""
    categories = categories or {1: "car"}
    images = list(enumerate(names, start=first_id))
    box = {"category_id": next(iter(categories)), "bbox": [10, 20, 40, 40], **fields}
    return json.dumps(
        {
            "images": [{"id": i, "file_name": name} for i, name in images],
            "categories": [{"id": i, "name": name} for i, name in categories.items()],
            "annotations": [{"id": i, "image_id": i, **box} for i, _ in images],
        }
    )
