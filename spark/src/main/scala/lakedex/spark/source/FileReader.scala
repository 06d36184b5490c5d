package lakedex.spark.source

import java.io.Closeable

import org.apache.spark.sql.catalyst.InternalRow

import lakedex.spark.core.{DataFile, Field}

/** Reads all physical rows of a table's data files, by its format's rules. */
private[lakedex] trait FileReader extends Serializable {

  /** The columns of the rows, in their order. */
  def fields: Seq[Field]

  /** Whether each row has its position after the fields. Only then can a part of a file be read. */
  def givesPositions: Boolean

  def open(file: DataFile, start: Long, length: Long): Rows[InternalRow]

  /** @param excerpt a Parquet file with some rows of `file`: see src/parquet/excerpt.h */
  def openExcerpt(file: DataFile, excerpt: Array[Byte]): Rows[InternalRow]
}

private[lakedex] final case class Rows[+A](items: Iterator[A], source: Closeable = () => ())
    extends Iterator[A] with Closeable {
  override def hasNext: Boolean = items.hasNext
  override def next(): A = items.next()
  override def close(): Unit = source.close()
}
