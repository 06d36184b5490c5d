package lakedex.spark.core

/** The answer to a store's "read": see JvmStore::Read. */
private[lakedex] object WholeFile {

  /** Gives the size. Unless that is past the core's limit, `read` appends as many bytes. */
  def answer(size: Long, in: In, out: Out)(read: Int => Unit): Unit = {
    out.varint(size)
    if (size <= in.varint()) read(Math.toIntExact(size))
  }
}
