"""Four scanners send 500 clips at once to `lungline receive`, which analyses them meanwhile.

The scanners are DCMTK's storescu, with one association for each study of five clips. The clips
are tiny, so that a leak for each clip or association would show. Fails if a clip is lost or the
memory grows.
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import psutil
import pydicom

from lungline.core.store.library import Library
from tests.pacs.hospital import loop, receiving, storescu

SENDERS, STUDY_CLIPS = 4, 5
MOST_GROWTH = 1.1


def write_studies(folder: Path, count: int) -> list[list[Path]]:
    files = []
    for number in range(count):
        study = number // STUDY_CLIPS
        header = {"StudyInstanceUID": f"2.25.{study + 1}", "PatientID": f"P{study}"}
        files.append(loop(folder / f"{number}.dcm", number, **header))
    return [files[start : start + STUDY_CLIPS] for start in range(0, count, STUDY_CLIPS)]


def measure(folder: Path, count: int) -> bool:
    os.environ["LUNGLINE_HOME"] = str(folder / "home")
    library, studies = Library.open(), write_studies(folder, count)
    key, memory_mb, sent_s = library.shelf.load().key, {}, 0.0
    with receiving(folder / "log") as (process, port), ThreadPoolExecutor(SENDERS) as scanners:
        service, start = psutil.Process(process.pid), time.perf_counter()
        sends = [scanners.submit(storescu, port, *study) for study in studies]
        while not sent_s or library.analyses.count_waiting(key):
            time.sleep(0.25)
            if not sent_s and all(each.done() for each in sends):
                sent_s = time.perf_counter() - start
            memory_mb[library.clips.count()] = service.memory_info().rss / 1e6
        analysed_s, cpu_s = time.perf_counter() - start, sum(service.cpu_times()[:2])
    answered = sum(each.result().stdout.count("(Success)") for each in sends)
    kept = {pydicom.dcmread(library.clip_path(clip.id)).PixelData for clip in library.clips.all()}
    lost = sum(pydicom.dcmread(path).PixelData not in kept for study in studies for path in study)
    failed = len(library.analyses.failures(key))
    peaks = [
        max(mb for clips, mb in memory_mb.items() if clips <= count * fifth / 5)
        for fifth in range(1, 6)
    ]
    print(f"{count} clips: {answered} answered with success, {lost} lost, {failed} not analysed")
    print(f"{len(studies)} studies became {len(library.exams.all())} exams")
    print(f"Received in {sent_s:.1f} s, analysed by {analysed_s:.1f} s, with {cpu_s:.1f} s of CPU")
    print(f"Peak memory by the end of each fifth: {', '.join(f'{mb:.0f}' for mb in peaks)} MB")
    is_whole = answered == count and len(library.exams.all()) == len(studies)
    return is_whole and not lost + failed and peaks[-1] < MOST_GROWTH * peaks[1]


@click.command(help=__doc__)
@click.option("--clips", type=click.IntRange(50), default=500, show_default=True)
def main(clips: int) -> None:
    with tempfile.TemporaryDirectory() as private:
        sys.exit(not measure(Path(private), clips))


if __name__ == "__main__":
    main()
