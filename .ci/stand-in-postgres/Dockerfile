# Debian's PostgreSQL, with the user, folders, volume and stop signal of the public postgres:18 image.
FROM scratch
ADD debian.tar /
ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/usr/lib/postgresql/15/bin \
    LANG=C.UTF-8 \
    PGDATA=/var/lib/postgresql/18/docker
RUN groupmod --non-unique --gid 999 postgres \
    && usermod --non-unique --uid 999 postgres \
    && install --directory --owner postgres --group postgres --mode 1777 /var/lib/postgresql \
    && install --directory --owner postgres --group postgres --mode 3777 /var/run/postgresql
COPY docker-entrypoint.sh /usr/local/bin/
VOLUME /var/lib/postgresql
EXPOSE 5432
STOPSIGNAL SIGINT
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["postgres"]
