package lakedex.spark.plan

import lakedex.spark.Reason
import lakedex.spark.core.{Column, DataFile, EqualityDeletes, In}
import lakedex.spark.exec.{Entries, Fetching}

/** The core's plan for one scan: see src/jni/plan.cc.
  *
  * @param columns one for each part that was asked for
  * @param buckets 0 unless the entries lie in buckets as Spark would hash them
  */
private[lakedex] final case class ScanPlan(indexes: Seq[String], indexFiles: Seq[String], bytes: Long,
    reasons: Seq[Reason], columns: Seq[Column], files: Seq[DataFile], equalityDeletes: Seq[EqualityDeletes],
    fetching: Fetching, buckets: Int, entries: Option[Entries]) {
  lazy val (fetchedFiles, scannedFiles) = {
    val numbers = fetching.portions.map(_.file).toSet
    files.partition(file => numbers(file.number))
  }

  lazy val entryCount: Long = entries.iterator.flatMap(_.slices).map(_.wantedRows.toLong).sum

  /** Those that it reads. */
  def rows: Long = entryCount + fetching.rows + scannedFiles.iterator.map(_.rows).sum
}

private[lakedex] object ScanPlan {
  def read(in: In): ScanPlan = ScanPlan(
    in.list(in.text()),
    in.list(in.text()),
    in.varint(),
    in.list(Reason(Some(in.text()).filter(_.nonEmpty), in.text(), in.text())),
    in.list(Column.read(in)),
    in.list(DataFile.read(in)),
    in.list(EqualityDeletes.read(in)),
    Fetching.read(in),
    in.int(),
    in.optional(Entries.read(in))
  )
}

/** A hash index that holds all that a scan reads.
  *
  * @param partitionSources those of the scan's parts by which the table is partitioned
  */
private[lakedex] final case class HashIndex(name: String, buckets: Int, keys: Seq[Part], partitionSources: Seq[Part])
