"""Packs the tables that MakeHudiTables.java writes, with Hudi's own answers.

From tests/python: python -m stored.make_hudi /lake stored/hudi.tar.gz 'SPARK/jars/*:BUNDLE'
The first argument is a new folder. SPARK is Spark 3.5, and BUNDLE the jar hudi-spark3.5-bundle_2.12 1.0.2.
"""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

from .make_home import without_owner

OPENED = "java.lang java.lang.invoke java.io java.net java.nio java.util java.util.concurrent.atomic sun.nio.ch"


def without_scratch(member):
    name = Path(member.name).name
    return None if name.endswith(".crc") or name in (".temp", ".aux", ".heartbeat") else without_owner(member)


if __name__ == "__main__":
    folder, packed, class_path = sys.argv[1:]
    opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in (*OPENED.split(), "sun.util.calendar")]
    source = Path(__file__).with_name("MakeHudiTables.java")
    command = ["java", *opens, "-XX:TieredStopAtLevel=1", "-cp", class_path, source, folder]
    subprocess.run(command, check=True, env=os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"})
    with tarfile.open(packed, "w:gz") as archive:
        archive.add(folder, ".", filter=without_scratch)
