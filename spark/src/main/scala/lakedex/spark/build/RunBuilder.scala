package lakedex.spark.build

import org.apache.hadoop.conf.Configuration
import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.physical.{RangePartitioning, SinglePartition}
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.execution.{ProjectExec, SortExec, SparkPlan}
import org.apache.spark.util.SerializableConfiguration

import lakedex.spark.core.{HadoopPaths, In, Out}
import lakedex.spark.exec.{Entries, EntryTask}
import lakedex.spark.leaf.{Layout, LeafFormat, LeafWriter, Pages}

/** @param directory as `LeafWriter` gives it */
private[lakedex] final case class WrittenLeaf(number: Long, bytes: Int, crc: Int, directory: Array[Byte],
    hasAncient: Boolean) {
  def write(out: Out): Out = out.varint(number).varint(bytes).fixed32(crc).bytes(directory).flag(hasAncient)
}

/** Sorts entries and writes them as the leaves of a run, all on the executors. */
private[lakedex] final class RunBuilder(source: EntrySource, in: In) {
  val layout: Layout = Layout.read(in)
  private val buckets = in.int()
  val stem: String = in.text()
  val ownDirectories: Boolean = in.flag()
  private val shuffleTasks = in.int()

  /** Unless it is empty, it takes the place of a shuffle. */
  val merge: Vector[EntryTask] = EntryTask.readMerge(in, source.from.swap.getOrElse(Entries.Empty))

  private val spark = source.spark
  private val conf = spark.sessionState.newHadoopConf()

  /** Answers with the leaves, in key order. */
  def write(out: Out): Unit = {
    var leaves = Array.empty[WrittenLeaf]
    try {
      val shared = spark.sparkContext.broadcast(new SerializableConfiguration(conf))
      val (stored, path, own) = (layout, stem, ownDirectories)
      val entries = source.scan(tasks = Some(merge).filter(_.nonEmpty))
      leaves = EntrySource.withSettingsOf(entries) {
        sorted(entries).execute().mapPartitions(RunBuilder.writeLeaves(_, stored, own, path,
            shared.value.value)).collect()
      }
    } finally Attempts.removeAllBut(leaves.toList.map(_.number), stem, conf)
    leaves.foreach(_.write(out))
  }

  private def sorted(entries: SparkPlan): SparkPlan = {
    val (keys, included) = source.values.splitAt(layout.keyCount - (if (buckets > 0) 1 else 0))
    val bucket = if (buckets > 0) Seq(Alias(Pmod(new Murmur3Hash(keys), Literal(buckets)), "bucket")()) else Nil
    val isInOrder = merge.nonEmpty && source.from.left.exists(_.runs.size == 1)
    val place =
      if (isInOrder || !layout.boundsAreExtremes) Nil
      else Seq(Alias(PlaceOnCurve.sampled(entries, keys, source.rows), "place")())
    val order =
      (if (place.isEmpty) bucket ++ keys else place).map(by => SortOrder(by.toAttribute, Ascending, NullsLast, Nil))
    val stored = ProjectExec(bucket ++ keys ++ source.pointer ++ included ++ place, entries)
    def partitioning = if (shuffleTasks == 1) SinglePartition else RangePartitioning(order, shuffleTasks)
    if (isInOrder) stored
    else SortExec(order, global = false, if (merge.nonEmpty) stored else ShuffleExchangeExec(partitioning, stored))
  }
}

private object RunBuilder {
  private def writeLeaves(entries: Iterator[InternalRow], layout: Layout, ownDirectories: Boolean, stem: String,
      conf: Configuration): Iterator[WrittenLeaf] = {
    var leaves = Vector.empty[WrittenLeaf]
    val writer = new LeafWriter(
      layout,
      ownDirectories,
      { (leaf, directory, hasAncient) =>
        val number = Attempts.firstLeafOf(TaskContext.get()) + leaves.size
        val path = HadoopPaths.toHadoop(LeafFormat.pathOf(stem, number), conf)
        val stream = HadoopPaths.fileSystemOf(path, conf).create(path, false)
        try stream.write(leaf.array, 0, leaf.size)
        finally stream.close()
        leaves :+= WrittenLeaf(number, leaf.size, Pages.checksum(leaf.array, 0, leaf.size), directory, hasAncient)
      }
    )
    entries.foreach(writer.add)
    writer.finish()
    leaves.iterator
  }
}
