package lakedex.spark.build

import scala.collection.mutable

import org.apache.spark.sql.catalyst.expressions.{Alias, IsNull, XxHash64}
import org.apache.spark.sql.execution.ProjectExec

import lakedex.spark.core.Out

/** For verification: the count and the sum of the hashes of each file's entries. */
private[lakedex] object Digests {
  def write(source: EntrySource, out: Out): Unit = {
    // A hash passes over NULL, so that it alone could not tell in which column one stands.
    val hash = Alias(new XxHash64((source.values :+ source.pointer.last) ++ source.values.map(IsNull)), "hash")()
    // Where keys are scattered, each task that reads an index has a digest of nearly every file.
    val reducers = (source.rows / RowsPerReducer + 1).toInt
    val sums = source.run() { entries =>
      ProjectExec(Seq(source.pointer.head, hash), entries).execute().mapPartitions { rows =>
        val byFile = mutable.LongMap.empty[Array[Long]]
        for (row <- rows) {
          val digest = byFile.getOrElseUpdate(row.getInt(0), new Array[Long](2))
          digest(0) += 1
          digest(1) += row.getLong(1)
        }
        byFile.iterator
      }.reduceByKey((one, other) => Array(one(0) + other(0), one(1) + other(1)), reducers).mapPartitions { digests =>
        val encoded = new Out
        for ((file, digest) <- digests) encoded.varint(file).varint(digest(0)).fixed64(digest(1))
        Iterator(encoded.toArray)
      }.collect()
    }
    sums.foreach(out.raw(_))
  }

  private final val RowsPerReducer = 100000000L
}
