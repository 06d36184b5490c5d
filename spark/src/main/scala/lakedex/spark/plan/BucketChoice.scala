package lakedex.spark.plan

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

/** Reads the scans of one query from hash indexes, bucket by bucket, where that spares Spark a shuffle. */
private[lakedex] final class BucketChoice(spark: SparkSession, isExplaining: Boolean) {
  import BucketChoice._

  /** Where the two sides of a join differ in that, Spark shuffles one. */
  private var lastBuckets = 0

  /** The new rows of `scan`, and their plan. */
  def rewrite(scan: TableScan, next: => Option[NextShuffle]): Option[(LogicalPlan, ScanPlan)] = {
    val indexes = if (scan.hasIndexes) scan.hashIndexes else Nil
    lazy val shuffle = next
    val fitting = indexes.filter(index => shuffle.exists(scan.fits(index, _)))
    val chosen = fitting.sortBy(_.buckets != lastBuckets).iterator
      .map(index => (index, scan.plan(isEnabled = true, isExplaining, only = Some(index.name))))
      .find { case (index, plan) => scan.hashesAlike(plan, index.keys) && isEven(plan) }
      .filter { case (_, plan) => shuffle.exists(_.needsAllKeys) || isMostlyCovered(plan) }
    for ((index, plan) <- chosen if !(scan.isFiltered && prunesMuchMore(scan, plan))) yield {
      lastBuckets = index.buckets
      (scan.rewritten(plan, index.keys), plan)
    }
  }

  /** Whether another index, or the table's own statistics, leave so few rows that to shuffle them costs less. */
  private def prunesMuchMore(scan: TableScan, bucketed: ScanPlan): Boolean =
    bucketed.rows > FewRows && scan.plan(isEnabled = true, isExplaining = true).rows * ScansPerShuffle < bucketed.rows

  /** A grouping would shuffle its groups, but buckets need every uncovered row shuffled. */
  private def isMostlyCovered(plan: ScanPlan): Boolean =
    plan.rows - plan.entryCount <= math.max(FewRows, plan.entryCount / ScansPerShuffle)

  /** One task reads a bucket, and Spark cannot split it as it does a skewed shuffle. */
  private def isEven(plan: ScanPlan): Boolean = {
    val rows = new Array[Long](plan.buckets)
    for (entries <- plan.entries; slice <- entries.slices; bucket <- slice.firstBucket to slice.lastBucket)
      rows(bucket) += slice.wantedRows / (slice.lastBucket - slice.firstBucket + 1)
    rows.max <= math.max(RowsPerTask, MostSkew * rows.sum / spark.sparkContext.defaultParallelism)
  }
}

private object BucketChoice {
  private final val FewRows = 100000L

  /** To shuffle and sort a row takes about as long as to read so many. */
  private final val ScansPerShuffle = 8
  private final val RowsPerTask = 4000000L
  private final val MostSkew = 4
}
