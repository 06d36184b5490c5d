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
import lakedex.spark.leaf.{Layout, LeafWriter, Pages}

private final case class WrittenLeaf(number: Long, bytes: Int, crc: Int, directory: Array[Byte], hasAncient: Boolean)

/** Sorts entries and writes them as the leaves of a run, all on the executors. */
private[lakedex] final class RunBuilder(source: EntrySource, in: In) {
  private val layout = Layout.read(in)
  private val buckets = in.int()
  private val stem = in.text()
  private val spark = source.spark
  private val conf = spark.sessionState.newHadoopConf()

  /** Answers with the leaves, in key order. */
  def write(out: Out): Unit = {
    var leaves = Array.empty[WrittenLeaf]
    try {
      val (shared, stored, path) = (spark.sparkContext.broadcast(new SerializableConfiguration(conf)), layout, stem)
      leaves = source.run() { entries =>
        sorted(entries).execute().mapPartitions(RunBuilder.writeLeaves(_, stored, path, shared.value.value)).collect()
      }
    } finally Attempts.removeAllBut(leaves.toList.map(_.number), stem, conf)
    for (leaf <- leaves)
      out.varint(leaf.number).varint(leaf.bytes).fixed32(leaf.crc).bytes(leaf.directory).flag(leaf.hasAncient)
  }

  private def sorted(entries: SparkPlan): SparkPlan = {
    val (keys, included) = source.values.splitAt(layout.keyCount - (if (buckets > 0) 1 else 0))
    val bucket = if (buckets > 0) Seq(Alias(Pmod(new Murmur3Hash(keys), Literal(buckets)), "bucket")()) else Nil
    val place =
      if (layout.boundsAreExtremes) Seq(Alias(PlaceOnCurve.sampled(entries, keys, source.rows), "place")()) else Nil
    val order =
      (if (place.isEmpty) bucket ++ keys else place).map(by => SortOrder(by.toAttribute, Ascending, NullsLast, Nil))
    val stored = ProjectExec(bucket ++ keys ++ source.pointer ++ included ++ place, entries)
    val partitioning = if (tasks == 1) SinglePartition else RangePartitioning(order, tasks)
    SortExec(order, global = false, ShuffleExchangeExec(partitioning, stored))
  }

  private def tasks: Int = {
    val busy = math.min(spark.sparkContext.defaultParallelism, source.rows / RunBuilder.FewestRowsPerTask)
    math.max(busy, source.rows / RunBuilder.MostRowsPerTask + 1).toInt
  }
}

private object RunBuilder {
  private final val FewestRowsPerTask = 100000L
  private final val MostRowsPerTask = 2000000L

  private def writeLeaves(
      entries: Iterator[InternalRow], layout: Layout, stem: String, conf: Configuration): Iterator[WrittenLeaf] = {
    var leaves = Vector.empty[WrittenLeaf]
    val writer = new LeafWriter(
      layout,
      { (leaf, directory, hasAncient) =>
        val number = Attempts.firstLeafOf(TaskContext.get()) + leaves.size
        val path = HadoopPaths.toHadoop(s"$stem-$number.parquet", conf)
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
