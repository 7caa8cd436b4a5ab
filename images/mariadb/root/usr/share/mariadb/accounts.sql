-- The accounts and the database of a first start. The launcher puts each variable in as hexadecimal digits, so no
-- value can be read as SQL, and QUOTE() makes it a string again.
SET NAMES utf8mb4;
SET sql_mode = '', @log_bin = @@sql_log_bin, sql_log_bin = 0;

SET @root_host = COALESCE(NULLIF(_utf8mb4 X'${MARIADB_ROOT_HOST|hex}', ''), '%'),
    @root_plain = PASSWORD(X'${MARIADB_ROOT_PASSWORD|hex}'),
    @root_hash = _utf8mb4 X'${MARIADB_ROOT_PASSWORD_HASH|hex}',
    @allow_empty = LOWER(_utf8mb4 X'${MARIADB_ALLOW_EMPTY_ROOT_PASSWORD|hex}') NOT IN ('', '0', 'no', 'false', 'off'),
    @database = _utf8mb4 X'${MARIADB_DATABASE|hex}',
    @user = _utf8mb4 X'${MARIADB_USER|hex}',
    @user_host = COALESCE(NULLIF(_utf8mb4 X'${MARIADB_USER_HOST|hex}', ''), '%'),
    @user_plain = PASSWORD(X'${MARIADB_PASSWORD|hex}'),
    @user_hash = _utf8mb4 X'${MARIADB_PASSWORD_HASH|hex}',
    @replicator = _utf8mb4 X'${MARIADB_REPLICATION_USER|hex}',
    @replicator_password = X'${MARIADB_REPLICATION_PASSWORD|hex}',
    @replicator_hash = _utf8mb4 X'${MARIADB_REPLICATION_PASSWORD_HASH|hex}',
    @master = _utf8mb4 X'${MARIADB_MASTER_HOST|hex}',
    @master_port = CAST(COALESCE(NULLIF(_utf8mb4 X'${MARIADB_MASTER_PORT|hex}', ''), '3306') AS UNSIGNED),
    @has_local_user = X'${MARIADB_MYSQL_LOCALHOST_USER|hex}' <> '',
    @local_grants = COALESCE(NULLIF(_utf8mb4 X'${MARIADB_MYSQL_LOCALHOST_GRANTS|hex}', ''), 'USAGE'),
    @health_grants = COALESCE(NULLIF(_utf8mb4 X'${MARIADB_HEALTHCHECK_GRANTS|hex}', ''), 'USAGE'),
    @health_hash = PASSWORD(X'${HEALTH_PASSWORD|hex}');

SET @mistake = CASE
    WHEN @root_plain = '' AND @root_hash = '' AND NOT @allow_empty
        THEN 'root has no password, and MARIADB_ALLOW_EMPTY_ROOT_PASSWORD says no: set MARIADB_ROOT_PASSWORD'
    WHEN @root_hash <> '' AND (@root_plain <> '' OR @allow_empty)
        THEN 'MARIADB_ROOT_PASSWORD_HASH is set beside another option for the password of root: unset one'
    WHEN @user_hash <> '' AND @user_plain <> ''
        THEN 'both MARIADB_PASSWORD_HASH and MARIADB_PASSWORD are set: unset one'
    WHEN @master <> '' AND (@replicator = '' OR @replicator_password = '')
        THEN 'a replica needs MARIADB_REPLICATION_USER and MARIADB_REPLICATION_PASSWORD: set both'
    WHEN @master <> '' AND LENGTH(@replicator_password) > 96
        THEN 'a replica takes a MARIADB_REPLICATION_PASSWORD of at most 96 bytes: use a shorter one'
    WHEN @@gtid_binlog_pos <> ''
        THEN 'the binary log has changes of other data, such as a failed first start, and replicas would get them: remove its files'
    WHEN @replicator <> '' AND @replicator_password = '' AND @replicator_hash = ''
        THEN 'MARIADB_REPLICATION_USER has no password: set MARIADB_REPLICATION_PASSWORD'
END;
EXECUTE IMMEDIATE IF(@mistake IS NULL, 'DO 0', "SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = @mistake");

-- The system tables come with a root without a password for each name of this machine.
DELETE FROM global_priv WHERE user = 'root' AND host <> 'localhost';
DELETE FROM proxies_priv WHERE user = 'root' AND host <> 'localhost';
FLUSH PRIVILEGES;

-- Only hashes are given, so that the binary log gets no password.
EXECUTE IMMEDIATE CONCAT('SET PASSWORD = ', QUOTE(@root_plain));
SET @root = CONCAT('root@', QUOTE(@root_host)), @is_remote = @root_host <> 'localhost';
EXECUTE IMMEDIATE IF(@is_remote, CONCAT('GRANT ALL ON *.* TO ', @root, ' IDENTIFIED BY PASSWORD ',
    QUOTE(CONCAT(@root_plain, @root_hash)), ' WITH GRANT OPTION'), 'DO 0');
EXECUTE IMMEDIATE IF(@is_remote, CONCAT("GRANT PROXY ON ''@'%' TO ", @root, ' WITH GRANT OPTION'), 'DO 0');

SET @identified = CONCAT(' IDENTIFIED BY PASSWORD ', QUOTE(@health_hash));
EXECUTE IMMEDIATE CONCAT('GRANT ', @health_grants, ' ON *.* TO healthcheck@localhost', @identified,
    ", healthcheck@'127.0.0.1'", @identified, ", healthcheck@'::1'", @identified);
EXECUTE IMMEDIATE IF(@has_local_user,
    CONCAT('GRANT ', @local_grants, ' ON *.* TO mysql@localhost IDENTIFIED VIA unix_socket'), 'DO 0');

-- The accounts above are this server's own. What follows reaches its replicas.
SET sql_log_bin = @log_bin;
SET @name = CONCAT('`', REPLACE(@database, '`', '``'), '`');
EXECUTE IMMEDIATE IF(@database <> '', CONCAT('CREATE DATABASE IF NOT EXISTS ', @name), 'DO 0');

SET @account = CONCAT(QUOTE(@user), '@', QUOTE(@user_host)), @hash = CONCAT(@user_plain, @user_hash);
SET @has_user = @user <> '' AND @hash <> '';
EXECUTE IMMEDIATE IF(@has_user, CONCAT('CREATE USER ', @account, ' IDENTIFIED BY PASSWORD ', QUOTE(@hash)), 'DO 0');
-- In a grant, a database's name is a pattern.
SET @pattern = REPLACE(REPLACE(REPLACE(@name, '\\', '\\\\'), '_', '\\_'), '%', '\\%');
EXECUTE IMMEDIATE IF(@has_user AND @database <> '', CONCAT('GRANT ALL ON ', @pattern, '.* TO ', @account), 'DO 0');

EXECUTE IMMEDIATE IF(@replicator <> '' AND @master = '',
    CONCAT('GRANT REPLICATION REPLICA ON *.* TO ', QUOTE(@replicator), "@'%' IDENTIFIED BY PASSWORD ",
        QUOTE(IF(@replicator_hash <> '', @replicator_hash, PASSWORD(@replicator_password)))), 'DO 0');
EXECUTE IMMEDIATE IF(@master <> '',
    CONCAT('CHANGE MASTER TO MASTER_HOST = ', QUOTE(@master), ', MASTER_PORT = ', @master_port,
        ', MASTER_USER = ', QUOTE(@replicator), ', MASTER_PASSWORD = ', QUOTE(CONVERT(@replicator_password USING utf8mb4)),
        ', MASTER_CONNECT_RETRY = 10'), 'DO 0');
